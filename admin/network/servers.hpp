#pragma once

// The directory's list of servers.

#include <optional>
#include <string>
#include "common/os/file.hpp"

namespace foldpost {

/// `server` is a server's folder or its card. Adding a server again updates its URL and share.
void add_server(const fs::path& network, const fs::path& server, std::optional<double> share);
/// Retires the server's keys, and lists the one that its folder or its card now has.
void replace_key(const fs::path& network, const fs::path& server);
void retire_server(const fs::path& network, const std::string& name);

}  // namespace foldpost
