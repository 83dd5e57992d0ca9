#pragma once

#include <optional>
#include <string>

#include "common/os/file.hpp"

namespace foldpost {

struct JoinRequest {
  std::string link;
  std::string name;
  std::optional<std::int64_t> team;
  std::optional<std::string> passkey;
  std::optional<std::string> proxy;
};

/// Sets `folder` up as a host of the network. Joining again changes the name, the team or the
/// passkey, and keeps the rest.
void join_network(const JoinRequest& request, const fs::path& folder);

}  // namespace foldpost
