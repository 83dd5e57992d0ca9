#include <boost/algorithm/string/replace.hpp>

#include "common/server/pages/pages.hpp"

namespace foldpost::web {
namespace {

template <class Key>
void add_standing(Page& page, const stats::Ranking<Key>& ranking, const stats::Line<Key>& line,
                  std::string_view noun) {
  page.values["points"] = count_of(line.score.points, "point");
  page.values["units"] = count_of(line.score.units, "unit");
  page.values["rank"] = line.score.units == 0 ? "no rank yet"
                                              : fmt::format("rank {} of {}", with_commas(line.rank),
                                                            count_of(ranking.size(), noun));
}

Page award(const Site& site, const Asked& asked, const char* form) {
  Page page{.form = form};
  site.keeper.look([&](const stats::Standings& standings) {
    if (asked.text("team")) {
      const std::int64_t team = asked.team();
      require_team(standings, team);
      const auto& ranking = standings.teams().in(stats::Period::all);
      page.title = standings.card(team).name;
      add_standing(page, ranking, ranking.line_of(team), "team");
      return;
    }
    page.title = asked.name();
    const auto& ranking = standings.donors().in(stats::Period::all);
    const auto line = ranking.find(page.title);
    if (!line) fail_no_donor(page.title);
    add_standing(page, ranking, *line, "donor");
  });
  return page;
}

}  // namespace

Page badge(const Site& site, const Asked& asked) {
  Page page = award(site, asked, "badge.svg");
  // A name may hold these two, and XML may not.
  for (const char* letter : {"\uFFFE", "\uFFFF"}) boost::replace_all(page.title, letter, "\uFFFD");
  // In pixels. The reader's fonts are unknown, so this is generous.
  page.values["width"] = std::max<std::int64_t>(290, 44 + (10 * std::ssize(page.title)));
  return page;
}

Page certificate(const Site& site, const Asked& asked) {
  Page page = award(site, asked, "certificate.html");
  page.values["date"] = date_text(stats::day_of(site.clock.now()));
  return page;
}

}  // namespace foldpost::web
