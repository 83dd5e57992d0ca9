#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/records/envelope.hpp"

namespace foldpost {

enum class Role : std::uint8_t { work, collect, unknown };
BOOST_DESCRIBE_ENUM(Role, work, collect)

/// Keys stay listed for ever: a retired one verifies old records but cannot connect.
struct ListedKey {
  PublicKey key;
  bool retired = false;
};

struct ServerEntry {
  std::string name;
  Role role = Role::work;
  std::string url;
  /// Who takes this work server's results when it cannot.
  std::vector<std::string> collectors;
  /// This work server's weight when hosts split their time.
  double share = 1;
  std::vector<ListedKey> keys;

  [[nodiscard]] std::vector<PublicKey> active_keys() const;
  [[nodiscard]] bool retired() const { return active_keys().empty(); }
  [[nodiscard]] bool ever_had(const PublicKey& key) const;
  [[nodiscard]] bool is_collected_by(std::string_view server) const;
};

struct StaffEntry {
  std::string name;
  std::vector<ListedKey> keys;
  /// Limits the person to one budget group.
  std::optional<std::string> group;

  [[nodiscard]] bool ever_had(const PublicKey& key) const;
  [[nodiscard]] bool connects_with(const PublicKey& key) const;
  [[nodiscard]] bool removed() const;
};

struct ClientDownload {
  std::string name;
  Hash sha256;
  std::int64_t size = 0;
};

/// Versions are written like "0.3.1".
struct ClientReleases {
  std::optional<std::string> newest;
  /// An older client gets no units.
  std::optional<std::string> oldest;
  /// Of the newest.
  std::vector<ClientDownload> downloads;

  [[nodiscard]] bool refuses(const std::string& version) const;
  [[nodiscard]] bool has_newer_than(const std::string& version) const;
};

/// Who is who in a network. Signed by the root key.
struct Directory {
  static constexpr std::string_view kRecord = "directory";

  std::int64_t version = 0;
  std::vector<ServerEntry> servers;
  std::vector<StaffEntry> staff;
  /// The server that numbers teams.
  std::optional<std::string> team_server;
  std::optional<std::string> help_url;
  /// What the network is called, and what it computes.
  std::optional<std::string> title;
  std::optional<std::string> description;
  /// Where the public pages are, with no slash at its end.
  std::optional<std::string> site_url;
  std::optional<ClientReleases> clients;
  /// RootChange records, oldest first. They lead from the network's first root key to the signer.
  std::vector<Envelope> root_changes;

  /// Where to get the newest client, to end a sentence.
  [[nodiscard]] std::string where_to_update() const;

  /// Null if there is none.
  [[nodiscard]] const ServerEntry* find(std::string_view name) const;
  /// The server that connects with `key`, or null.
  [[nodiscard]] const ServerEntry* find_active(const PublicKey& key) const;
  /// Whether `key` is, or once was, a key of `server`.
  [[nodiscard]] bool ever_had(std::string_view server, const PublicKey& key) const;
  /// The person whose key this is or was, or null.
  [[nodiscard]] const StaffEntry* find_staff(const PublicKey& key) const;
  /// Whether `key` is, or once was, a key of staff or of any server.
  [[nodiscard]] bool ever_spoke_for_staff(const PublicKey& key) const;
  /// Whether `server` may refuse results that `origin` issued: it is the origin, or collects for an
  /// origin that is retired.
  [[nodiscard]] bool may_refuse(std::string_view server, std::string_view origin) const;
};

inline constexpr std::size_t kMaxServers = 200;
inline constexpr std::size_t kMaxStaffKeys = 2000;

}  // namespace foldpost
