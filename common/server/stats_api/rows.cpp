#include "common/server/stats_api/rows.hpp"

namespace foldpost::web {

using boost::json::object;
using stats::Standings;

object object_of(const Standings& /*standings*/, const stats::DonorLine& donor) {
  return {{"name", donor.key},
          {"id", stats::id_of(donor.key)},
          {"score", donor.score.points},
          {"wus", donor.score.units},
          {"rank", donor.rank}};
}

object object_of(const Standings& standings, const stats::TeamLine& team) {
  const stats::TeamCard card = standings.card(team.key);
  return {{"id", team.key},          {"name", card.name}, {"founder", card.founder_name},
          {"url", card.url},         {"logo", ""},        {"score", team.score.points},
          {"wus", team.score.units}, {"rank", team.rank}};
}

Json project_id_of(const std::string& name) {
  std::int32_t number = 0;
  std::from_chars(name.data(), name.data() + name.size(), number);
  return std::to_string(number) == name ? Json(number) : Json(name);
}

RowSpan::RowSpan(const Asked& asked)
    : first(asked.integer("offset", 0, 1'000'000'000).value_or(0)),
      count(asked.integer("limit", 1, 1000).value_or(kUsualRows)) {}

}  // namespace foldpost::web
