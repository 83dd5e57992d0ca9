#pragma once

#include "client/rules/settings.hpp"
#include "common/os/disk.hpp"
#include "common/records/donor.hpp"
#include "common/records/envelope.hpp"

namespace foldpost {

inline constexpr auto kHostKeyFile = "host.key";
inline constexpr auto kHostsFolder = "hosts";

/// One host: its settings, its keys and its work. docs/developers/formats.md has the layout.
struct ClientFolder {
  fs::path path;
  /// As they were when it was opened.
  ClientSettings settings;
  PrivateKey host_key;
  Passkey passkey;

  /// $XDG_STATE_HOME/foldpost.
  static fs::path default_path();
  static bool exists(const fs::path& path);
  static bool is_running(const fs::path& path) { return os::is_locked(lock_file(path)); }
  /// Without the folders of the jobs that share it, which each have a cap of their own.
  static std::int64_t space_used(const fs::path& path);
  /// Both throw BadInput if it has not joined a network.
  static void require_joined(const fs::path& path);
  static ClientFolder open(const fs::path& path);
  /// A folder whose client.toml has been deleted still has its identity.
  static bool has_keys(const fs::path& path);
  static ClientFolder open_keys(const fs::path& path, ClientSettings settings);
  static void save_passkey(os::Disk& disk, const fs::path& path, const Passkey& passkey);

  /// The donor's word that this host is theirs.
  [[nodiscard]] Envelope grant() const;
  [[nodiscard]] fs::path passkey_file() const { return path / "passkey"; }
  static fs::path lock_file(const fs::path& path) { return path / "lock"; }
};

/// Throws BadInput.
Passkey parse_passkey(std::string_view text);

}  // namespace foldpost
