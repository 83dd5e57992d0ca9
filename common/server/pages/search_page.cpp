#include "common/server/journal/journal_table.hpp"
#include "common/server/pages/pages.hpp"
#include "common/server/pages/project_list.hpp"
#include "common/server/stats/search_key.hpp"

namespace foldpost::web {
namespace {

constexpr std::int64_t kMatchesShown = 10;
constexpr std::size_t kLeastTicketDigits = 8;

template <class Key, class NameCell>
Table matches_table(Table table, const char* heading, const std::vector<stats::Line<Key>>& lines,
                    const NameCell& name_cell) {
  std::vector<Row> rows;
  rows.reserve(lines.size());
  for (const auto& line : lines)
    rows.push_back({name_cell(line.key), line.score.units > 0 ? figure(line.rank) : Cell{},
                    figure(line.score.points)});
  table.columns = {heading, {"Rank", kFigure}, {"Points", kFigure}};
  table.rows = rows_for(std::move(rows));
  return table;
}

std::vector<Ticket> tickets_beginning(const Site& site, const Asked& asked,
                                      const std::string& part) {
  constexpr std::size_t kDigits = 2 * TicketId::kSize;
  std::string digits = stats::search_key(part);
  // As a log or a command prints it.
  if (digits.starts_with("ticket")) digits.erase(0, std::string_view("ticket").size());
  if (digits.ends_with(':')) digits.pop_back();
  if (digits.size() < kLeastTicketDigits || digits.size() > kDigits ||
      digits.find_first_not_of("0123456789abcdef") != std::string::npos)
    return {};
  return site.database.read_blocking([&](Transaction& tx) {
    const auto first = TicketId::parse(fmt::format("{:0<{}}", digits, kDigits));
    auto found = journal_table::tickets_between(
        tx, first, TicketId::parse(fmt::format("{:f<{}}", digits, kDigits)), kMatchesShown);
    // A sealed ticket is found only by its whole id.
    if (!found.empty() || digits.size() < kDigits || seals::that_may_hold(tx, first).empty())
      return found;
    asked.expect_slowness();
    if (const auto sealed = site.segments.find_sealed(tx, first); !sealed.records.empty())
      found.push_back(sealed.ticket());
    return found;
  });
}

Table tickets_table(std::vector<Ticket> tickets, Time now) {
  return {.id = "units",
          .title = "Units",
          .columns = {"Unit", {"Issued", kFigure}},
          .rows = rows_for(std::move(tickets), [now](const Ticket& ticket) {
            return Row{words(ticket.unit.in_public().describe(), unit_link(ticket.id)),
                       moment(ticket.issued_at, now)};
          })};
}

}  // namespace

Page search_page(const Site& site, const Asked& asked) {
  const std::string part = asked.text("q").value_or("");
  Page page{.form = "search.html", .title = "Search", .subject = "search " + part};
  page.values["q"] = part;
  if (part.empty()) return page;
  page.values["query"] = link_to("", {{"q", part}});
  page.values["most"] = kMatchesShown;
  page.tables.push_back(tickets_table(tickets_beginning(site, asked, part), site.clock.now()));
  const ProjectSummarizer summarize(site);
  site.keeper.look([&](const stats::Standings& standings) {
    page.tables.push_back(
        matches_table({.id = "donors", .title = "Donors"}, "Donor",
                      standings.search_donors(part, stats::Period::all, kMatchesShown),
                      [](const std::string& name) { return words(name, donor_link(name)); }));
    page.tables.push_back(matches_table(
        {.id = "teams", .title = "Teams"}, "Team",
        standings.search_teams(part, stats::Period::all, kMatchesShown),
        [&](std::int64_t team) { return words(standings.card(team).name, team_link(team)); }));
    std::vector<ProjectSummary> projects;
    for (const stats::ProjectCard* project :
         standings.projects().search(part) | std::views::take(5 * kMatchesShown))
      projects.push_back(summarize(standings.projects(), *project));
    page.set("projects", projects);
  });
  return page;
}

}  // namespace foldpost::web
