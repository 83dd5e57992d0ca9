#pragma once

#include "client/network/metered_network.hpp"
#include "client/units/client_folder.hpp"
#include "common/link/server_link.hpp"
#include "common/records/teams.hpp"

namespace foldpost {

/// The calls that one of the owner's commands makes, as the donor. Their bytes are counted, but no
/// cap or hours forbid them. Failures throw.
class DonorCalls {
 public:
  explicit DonorCalls(const fs::path& folder);

  [[nodiscard]] const ClientSettings& settings() const { return folder_.settings; }
  [[nodiscard]] const PrivateKey& key() const { return key_; }

  /// Calls `ask` with one server after another, until one answers it. A refusal is an answer.
  void with_any_server(const std::function<void(ServerLink&)>& ask);
  void with_team_server(const std::function<void(ServerLink&)>& ask);

  /// Empty if the number has no team.
  std::optional<TeamSummary> look_up_team(std::int64_t number);

 private:
  void with_one_of(const std::vector<std::string>& servers, std::string_view failure,
                   const std::function<void(ServerLink&)>& ask);

  ClientFolder folder_;
  PrivateKey key_;
  DirectoryFile directory_;
  MeteredNetwork line_;
};

std::optional<TeamSummary> fetch_team(ServerLink& link, std::int64_t number);

}  // namespace foldpost
