#pragma once

#include "common/link/server_link.hpp"

namespace foldpost {

/// Who this server is in its network.
struct Identity {
  std::string name;
  Role role;
  PrivateKey key;
  DirectoryFile& directory;

  [[nodiscard]] bool is_retired() const {
    return directory.current()->find_active(key.public_key()) == nullptr;
  }
  /// The other servers that are not retired.
  [[nodiscard]] std::vector<ServerEntry> active_peers() const {
    std::vector<ServerEntry> others = directory.current()->servers;
    std::erase_if(others, [&](const auto& each) { return each.name == name || each.retired(); });
    return others;
  }
  [[nodiscard]] ServerLink link_to(const std::string& peer, const std::stop_token& stop) const {
    return {{.key = key, .directory = directory}, peer, stop};
  }
};

}  // namespace foldpost
