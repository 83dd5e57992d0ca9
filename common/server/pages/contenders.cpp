#include "common/server/pages/contenders.hpp"

#include "common/records/names.hpp"
#include "common/server/stats/search_key.hpp"

namespace foldpost::web {
namespace {

constexpr std::int64_t kNamesConsidered = 20;

/// The one with that very name or, failing that, the only one that a search takes for the same.
template <class Key, class NameOf>
Key pick_named(const std::vector<stats::Line<Key>>& found, const std::string& name,
               std::string_view noun, const NameOf& name_of_key) {
  std::vector<Key> alike;
  for (const auto& line : found) {
    if (name_of_key(line.key) == name) return line.key;
    if (stats::search_key(name_of_key(line.key)) == stats::search_key(name))
      alike.push_back(line.key);
  }
  if (alike.size() == 1) return alike.front();
  if (alike.empty())
    throw BadInput("No {} is named '{}'. Put each on a line of its own, or search for it", noun,
                   name);
  throw BadInput("'{}' could be the {} '{}' or '{}'. Write the name exactly", name, noun,
                 name_of_key(alike[0]), name_of_key(alike[1]));
}

std::vector<std::int64_t> teams_on_line(const stats::Standings& standings,
                                        const std::string& line) {
  if (const auto number = unfounded_number(lower_case(line)); number && standings.has_team(*number))
    return {*number};
  const auto is_named_so = [&](const stats::TeamLine& team) {
    return standings.card(team.key).name == line;
  };
  // A name may be all digits, and counts if no team has that number.
  if (line.find_first_not_of("0123456789,; \t") != std::string::npos ||
      (!standings.has_team(unfounded_number("team " + line).value_or(0)) &&
       std::ranges::any_of(standings.search_teams(line, stats::Period::all, kNamesConsidered),
                           is_named_so))) {
    check_label("A team's name", line);
    return {pick_named(standings.search_teams(line, stats::Period::all, kNamesConsidered), line,
                       "team", [&](std::int64_t team) { return standings.card(team).name; })};
  }
  std::vector<std::int64_t> numbers;
  for (const std::string& digits : split(line, ",; \t")) {
    numbers.push_back(parse_integer("A team's number", digits));
    if (!standings.has_team(numbers.back())) throw BadInput("There is no team {}", digits);
  }
  return numbers;
}

}  // namespace

std::vector<Contender> teams_asked_for(const Site& site, const Asked& asked, std::int64_t most,
                                       stats::Days days) {
  std::vector<Contender> teams;
  std::vector<std::int64_t> numbers;
  const auto lines = asked.lines("teams");
  require_between("The number of teams", lines.size(), 0, most);
  for (const std::string& line : lines) {
    site.keeper.look([&](const stats::Standings& standings) {
      for (const std::int64_t number : teams_on_line(standings, line)) {
        if (std::ranges::contains(numbers, number)) continue;
        const stats::TeamLine ranked = standings.teams().in(stats::Period::all).line_of(number);
        numbers.push_back(number);
        teams.emplace_back(standings.card(number).name, team_link(number), number, ranked.score,
                           ranked.rank);
      }
    });
  }
  require_between("The number of teams", teams.size(), 0, most);
  auto series = site.database.read_blocking(
      [&](Transaction& tx) { return stats::team_days(tx, numbers, days); });
  for (auto [team, number] : std::views::zip(teams, numbers)) team.days = std::move(series[number]);
  return teams;
}

std::vector<Contender> donors_asked_for(const Site& site, const Asked& asked, std::int64_t most,
                                        stats::Days days) {
  std::vector<Contender> donors;
  const auto lines = asked.lines("donors");
  require_between("The number of donors", lines.size(), 0, most);
  for (const std::string& line : lines) {
    check_label("A donor's name", line);
    const stats::DonorLine ranked = site.keeper.look([&](const stats::Standings& standings) {
      const auto& ranking = standings.donors().in(stats::Period::all);
      if (ranking.find(line)) return ranking.line_of(line);
      return ranking.line_of(
          pick_named(standings.search_donors(line, stats::Period::all, kNamesConsidered), line,
                     "donor", std::identity()));
    });
    if (std::ranges::contains(donors, ranked.key, &Contender::name)) continue;
    donors.emplace_back(ranked.key, donor_link(ranked.key), std::nullopt, ranked.score, ranked.rank,
                        site.database.read_blocking([&](Transaction& tx) {
                          return stats::donor_days(tx, ranked.key, days);
                        }));
  }
  return donors;
}

Page answer_form(Page page, const Asked& asked, std::initializer_list<const char*> fields,
                 const std::function<void(Page&)>& answer) {
  constexpr std::size_t kMostBytesKept = 1000;
  boost::json::object typed;
  for (const char* field : fields) {
    auto lines = split(asked.query.contains(field) ? asked.query.at(field) : "", "\r\n");
    for (std::string& line : lines) line = printable(line, kMostBytesKept);
    typed[field] = fmt::to_string(fmt::join(lines, "\n"));
  }
  page.values["typed"] = std::move(typed);
  page.values["mistake"] = "";
  try {
    answer(page);
  } catch (const BadInput& mistake) {
    if (asked.text("csv")) throw;
    page.status = Status::bad_request;
    page.values["mistake"] = printable(mistake.what(), kMostBytesKept) + '.';
  }
  return page;
}

Json line_chart(std::string_view label, std::span<const Contender> contenders, stats::Days days,
                const std::function<std::int64_t(const Contender&, stats::Day)>& value_on) {
  std::vector<std::vector<std::int64_t>> values;
  std::int64_t peak = 1;
  for (const Contender& contender : contenders | std::views::take(kMostLinesInChart)) {
    auto& its = values.emplace_back();
    for (stats::Day day = days.first; day <= days.last; ++day)
      peak = std::max(peak, its.emplace_back(value_on(contender, day)));
  }
  boost::json::array lines;
  for (const auto& [contender, its] : std::views::zip(contenders, values)) {
    std::string path;
    for (const auto [place, value] : std::views::enumerate(its)) {
      path += fmt::format("{}{} {:.1f}", place == 0 ? 'M' : 'L', place,
                          100 - (100 * static_cast<double>(value) / static_cast<double>(peak)));
    }
    lines.push_back({{"name", contender.name}, {"path", path}});
  }
  return {
      {"label", label},        {"lines", std::move(lines)},     {"width", days.last - days.first},
      {"peak", rounded(peak)}, {"from", date_text(days.first)}, {"until", date_text(days.last)}};
}

}  // namespace foldpost::web
