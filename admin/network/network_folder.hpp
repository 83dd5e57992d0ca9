#pragma once

// The folder with the root key, and the directory that it signs.

#include "common/link/directory_file.hpp"

namespace foldpost {

inline constexpr auto kRootKeyFile = "root.key";

void init_network(const fs::path& network, const std::optional<std::string>& help_url);

// These need no root key.

Signed<Directory> read_directory(const fs::path& network);
void publish_directory(const fs::path& network);
std::string join_link(const fs::path& network);

}  // namespace foldpost
