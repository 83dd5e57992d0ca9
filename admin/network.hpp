#pragma once

// `foldpost network ...`: the folder with the root key, and the directory that it signs.

#include <optional>
#include <string>

#include "common/os/file.hpp"

namespace foldpost {

void init_network(const fs::path& network, const std::optional<std::string>& help_url);
/// `server` is a server's folder or its card. Adding a server again updates its URL and share.
void add_server(const fs::path& network, const fs::path& server, std::optional<double> share);
/// Retires the server's keys, and lists the one that its folder or its card now has.
void replace_key(const fs::path& network, const fs::path& server);
void retire_server(const fs::path& network, const std::string& name);
void publish_directory(const fs::path& network);
std::string join_link(const fs::path& network);

}  // namespace foldpost
