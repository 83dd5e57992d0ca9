#pragma once

#include "client/units/client_folder.hpp"
#include "common/link/server_link.hpp"
#include "common/protocol/join_link.hpp"
#include "common/records/teams.hpp"

namespace foldpost {

/// As it was typed.
struct JoinRequest {
  std::string link;
  std::string name;
  /// Without it, the link's, or else the folder's.
  std::optional<std::int64_t> team;
  std::optional<std::string> passkey;
  std::optional<std::string> proxy;
};

struct Joined {
  ClientFolder client;
  Directory directory;
  bool has_new_passkey = false;
  /// If the request has replaced one.
  std::optional<Passkey> earlier_passkey;
};

/// By the names of its members.
std::vector<SettingMistake> find_mistakes(const JoinRequest& request);

/// Sets `folder` up as a host of the network. Joining again changes the name, the team or the
/// passkey, and keeps the rest.
Joined join(const JoinRequest& request, const fs::path& folder, bool may_replace_passkey = false);

// These two use only the link and the proxy, and change nothing.
Signed<Directory> look_at_network(const JoinRequest& request);
TeamList search_teams(const JoinRequest& request, const TeamQuery& query);

/// From the first server that answers.
TeamList search_teams(const Membership& self, const TeamQuery& query, const std::stop_token& stop);

}  // namespace foldpost
