#pragma once

#include "common/net/http_client.hpp"
#include "common/os/disk.hpp"
#include "common/protocol/donor.hpp"

namespace foldpost {

/// client.toml.
struct ClientSettings {
  std::string name;
  std::int64_t team = 0;
  Duration stall_limit = net::kDefaultStallLimit;
};

/// One host: its settings, its keys and its work. docs/formats.md has the layout.
struct ClientFolder {
  fs::path path;
  ClientSettings settings;
  PrivateKey host_key;
  Passkey passkey;

  /// $XDG_STATE_HOME/foldpost.
  static fs::path default_path();
  static bool exists(const fs::path& path);
  /// Throws BadInput if it has not joined a network.
  static ClientFolder open(const fs::path& path);
  void save(os::Disk& disk) const;

  [[nodiscard]] fs::path passkey_file() const { return path / "passkey"; }
  [[nodiscard]] fs::path lock_file() const { return path / "lock"; }
};

/// Throws BadInput.
Passkey parse_passkey(std::string_view text);

}  // namespace foldpost
