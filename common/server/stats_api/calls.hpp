#pragma once

// The routes that Folding@home's third-party tools read. web/assets/openapi.json describes them.

#include "common/server/pages/site.hpp"

namespace foldpost::web {

struct ApiRoute {
  /// It may block.
  using Answer = Json (*)(const Site& site, const Asked& asked);

  ApiRoute(std::string its_path, Answer its_answer, std::vector<std::string> its_parameters = {})
      : path(std::move(its_path)), answer(its_answer), parameters(std::move(its_parameters)) {}

  std::string path;
  Answer answer;
  /// Those that it applies.
  std::vector<std::string> parameters;

  /// Throws BadInput for any other, since the answer would pass for a filtered one.
  void check_query(const Query& query) const;
};

/// Each list is in the order in which its routes are to be matched.
std::vector<ApiRoute> donor_calls();
std::vector<ApiRoute> team_calls();
std::vector<ApiRoute> project_calls();

}  // namespace foldpost::web
