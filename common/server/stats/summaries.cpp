#include "common/server/stats/summaries.hpp"

#include <fmt/chrono.h>

namespace foldpost {
namespace {

std::string heading(Time now, std::string_view columns) {
  return fmt::format("{:%a %b %d %T GMT %Y}\n{}\n", std::chrono::floor<std::chrono::seconds>(now),
                     columns);
}

std::string team_name(std::int64_t team) {
  return team == 0 ? "Default" : fmt::format("Team {}", team);
}

}  // namespace

std::string user_summary(Transaction& tx, Time now) {
  std::string text = heading(now, "name\tscore\twu\tteam");
  for (const auto& [name, score, units, team] :
       tx.rows<std::string, std::int64_t, std::int64_t, std::int64_t>(
           "SELECT name, score, units, team FROM name_totals WHERE units > 0 ORDER BY score DESC, "
           "name, team")) {
    text += fmt::format("{}\t{}\t{}\t{}\n", name, score, units, team);
  }
  return text;
}

std::string team_summary(Transaction& tx, Time now) {
  std::string text = heading(now, "team\tteamname\tscore\twu");
  for (const auto& [team, score, units] : tx.rows<std::int64_t, std::int64_t, std::int64_t>(
           "SELECT team, sum(score), sum(units) FROM name_totals WHERE units > 0"
           " GROUP BY team ORDER BY sum(score) DESC, team")) {
    text += fmt::format("{}\t{}\t{}\t{}\n", team, team_name(team), score, units);
  }
  return text;
}

}  // namespace foldpost
