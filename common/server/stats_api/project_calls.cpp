#include <boost/algorithm/string/case_conv.hpp>

#include "common/records/names.hpp"
#include "common/server/pages/page.hpp"
#include "common/server/stats_api/calls.hpp"
#include "common/server/stats_api/rows.hpp"

namespace foldpost::web {
namespace {

using boost::json::array;
using boost::json::object;

const stats::ProjectCard& require_project(const stats::Standings& standings,
                                          const std::string& name) {
  const auto named = standings.projects().named(name);
  if (named.empty())
    throw HttpError(Status::not_found, "no project is named {}", printable(name, 80));
  return *named.front();
}

object object_of_project(const stats::ProjectCard& project) {
  const ProjectNote& note = project.note;
  return {{"id", project_id_of(project.name)},
          {"description", note.description.value_or("")},
          {"manager", note.details.and_then(&ProjectDetails::group).value_or("")},
          {"cause", note.cause.value_or("unspecified")},
          {"modified", plain_time(note.noted_at)}};
}

Json projects(const Site& site, const Asked& /*asked*/) {
  return site.keeper.look([](const stats::Standings& standings) {
    array listed;
    for (const stats::ProjectCard* each : standings.projects().all()) {
      if (each->stage() != ProjectStage::removed) listed.push_back(object_of_project(*each));
    }
    return listed;
  });
}

Json project(const Site& site, const Asked& asked) {
  return site.keeper.look([&](const stats::Standings& standings) {
    return object_of_project(require_project(standings, asked.name()));
  });
}

Json causes(const Site& site, const Asked& /*asked*/) {
  std::set<std::string> found;
  site.keeper.look([&](const stats::Standings& standings) {
    for (const stats::ProjectCard* each : standings.projects().all()) {
      if (each->stage() != ProjectStage::removed)
        found.insert(each->note.cause.value_or("unspecified"));
    }
  });
  return boost::json::value_from(found);
}

Json contributors(const Site& site, const Asked& asked) {
  const auto names = split(asked.text("projects").value_or(""), ", ");
  if (names.empty()) throw BadInput("name some projects, as in ?projects=villin,18201");
  std::vector<ProjectId> ids;
  site.keeper.look([&](const stats::Standings& standings) {
    for (const std::string& name : names) ids.push_back(require_project(standings, name).id);
    asked.expect_rows(standings.donors().in(stats::Period::all).size());
  });
  std::set<std::string> found;
  site.database.read_blocking([&](Transaction& tx) {
    for (const ProjectId& id : ids) {
      for (auto& donor : stats::contributors_to(tx, id, std::nullopt))
        found.insert(std::move(donor.name));
    }
  });
  return boost::json::value_from(found);
}

Json unit(const Site& site, const Asked& asked) {
  constexpr std::array kCodes{"Ok", "Dumped", "Faulty", "Cancelled"};
  constexpr std::size_t kDigitsOfCpuid = 16;
  const auto& place = asked.captures;
  check_label("the project", place[0]);
  array rows;
  for (const stats::Earning& each : site.database.read_blocking([&](Transaction& tx) {
         return stats::earnings_of_unit(tx, place[0], parse_integer("the run", place[1]),
                                        parse_integer("the clone", place[2]),
                                        parse_integer("the gen", place[3]));
       })) {
    rows.push_back(
        object{{"user", each.name},
               {"team", each.team},
               {"cpuid", boost::to_upper_copy(each.host.hex().substr(0, kDigitsOfCpuid))},
               {"credit", each.points},
               {"assign_time", plain_time(each.issued_at)},
               {"credit_time", plain_time(each.at)},
               {"days", to_seconds(each.at - each.issued_at) / to_seconds(24h)},
               {"code", kCodes.at(std::to_underlying(each.fate))}});
  }
  return rows;
}

}  // namespace

std::vector<ApiRoute> project_calls() {
  return {{"/project", projects},
          {"/project/cause", causes},
          {"/project/contributors", contributors, {"projects"}},
          {"/project/{}", project},
          {"/project/{}/run/{}/clone/{}/gen/{}", unit}};
}

}  // namespace foldpost::web
