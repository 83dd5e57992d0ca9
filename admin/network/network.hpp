#pragma once

// A network's folder, and the changes that its root key signs.

#include <optional>
#include <string>

#include "common/link/directory_file.hpp"
#include "common/net/http_client.hpp"
#include "common/os/file.hpp"
#include "common/records/directory.hpp"

namespace foldpost {

inline constexpr auto kRootKeyFile = "root.key";
inline constexpr auto kRecoveryKeyFile = "recovery.key";

void init_network(const fs::path& network, const std::optional<std::string>& help_url);

// These need no root key.

Signed<Directory> read_directory(const fs::path& network);
void publish_directory(const fs::path& network);
/// It calls as nobody.
net::HttpClient client_for(const ServerEntry& server);
std::string join_link(const fs::path& network);

/// Throws BadInput that names `what`.
std::string checked_web_address(std::string_view what, const std::string& url);

/// Empty text takes one away.
struct NetworkDetails {
  std::optional<std::string> title;
  std::optional<std::string> description;
  std::optional<std::string> site_url;
  std::optional<std::string> help_url;
  std::optional<std::string> oldest_client;
};

void describe_network(const fs::path& network, const NetworkDetails& details);
/// Lists the newest client in the folder `downloads`, as `./dev package` names its files, in the
/// directory, and sends both to the servers.
void release_client(const fs::path& network, const fs::path& downloads);

/// For a network that has none.
void make_recovery_key(const fs::path& network);
/// A planned change is signed by the old root key, and any other by the recovery key.
void replace_root(const fs::path& network, RootReason reason,
                  const std::optional<fs::path>& recovery_file);

/// `server` is a server's folder or its card. Adding a server again updates its URL and share.
void add_server(const fs::path& network, const fs::path& server, std::optional<double> share);
/// Retires the server's keys, and lists the one that its folder or its card now has.
void replace_key(const fs::path& network, const fs::path& server);
void retire_server(const fs::path& network, const std::string& name);

struct StaffTerms {
  /// With neither, a person who is or was listed keeps their limit, and a new one has none.
  std::optional<std::string> group;
  bool no_limit = false;
};

/// Adding a person again changes their limit.
void add_staff(const fs::path& network, const fs::path& card, const StaffTerms& terms);
void remove_staff(const fs::path& network, const std::string& name);

}  // namespace foldpost
