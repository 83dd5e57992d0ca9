#pragma once

#include "client/commands/request.hpp"

namespace foldpost {

struct TeamRequest {
  /// Without it, the team that this client works for.
  std::optional<std::int64_t> number;
  std::optional<std::string> name;
  std::optional<std::string> url;
  std::optional<std::string> description;
  /// A donor key.
  std::optional<std::string> leader;
};

void create_team(const ControlRequest& control, const TeamRequest& request);
void show_team(const ControlRequest& control, const TeamRequest& request);
void change_team(const ControlRequest& control, const TeamRequest& request);

}  // namespace foldpost
