#include <unicode/uchar.h>
#include <unicode/unistr.h>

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

/// In ems, near enough to Arial's.
double width_of_letter(UChar32 letter) {
  const auto among = [&](std::u32string_view these) {
    return these.contains(static_cast<char32_t>(letter));
  };
  if ((U_GET_GC_MASK(letter) & (U_GC_MN_MASK | U_GC_CF_MASK)) != 0) return 0;
  const auto kind = u_getIntPropertyValue(letter, UCHAR_EAST_ASIAN_WIDTH);
  if (kind == U_EA_WIDE || kind == U_EA_FULLWIDTH) return 1.05;
  if (among(U" ijlftrI.,:;!'|()[]·-")) return 0.3;
  if (among(U"mwMW@%")) return 0.88;
  return u_isupper(letter) != 0 ? 0.7 : 0.56;
}

struct BadgeLine {
  BadgeLine(std::string its_text, double its_size) : text(std::move(its_text)) {
    const auto letters = icu::UnicodeString::fromUTF8(text);
    for (std::int32_t at = 0; at < letters.length(); at = letters.moveIndex32(at, 1))
      length += its_size * width_of_letter(letters.char32At(at));
  }
  [[nodiscard]] Json to_json() const { return {{"text", text}, {"length", std::llround(length)}}; }

  std::string text;
  /// In pixels. The reader's fonts are unknown, so the picture makes its text take just this.
  double length = 1;
};

}  // namespace

Page badge(const Site& site, const Asked& asked) {
  Page page = award(site, asked, "badge.svg");
  constexpr double kBoldWidening = 1.06;
  const std::vector<BadgeLine> lines{
      {page.title, 15 * kBoldWidening},
      {from_json<std::string>(page.values.at("points")), 14},
      {fmt::format("{} · {}", site.directory.current()->title.value_or("Foldpost"),
                   from_json<std::string>(page.values.at("rank"))),
       11}};
  page.set("lines", lines);
  const double longest = std::ranges::max(lines | std::views::transform(&BadgeLine::length));
  page.values["width"] = std::max(290LL, 42 + std::llround(longest));
  return page;
}

void add_sharing(Page& page, const Asked& asked, const Query& who, const std::string& own_link) {
  const std::string badge = link_to("/badge.svg", who);
  // Names are percent-encoded in both, so they cannot break out of any of the three.
  const std::string picture = asked.site_url + badge;
  const std::string target = asked.site_url + own_link;
  page.values["share"] = {
      {"badge", badge},
      {"certificate", link_to("/certificate", who)},
      {"bbcode", fmt::format("[url={}][img]{}[/img][/url]", target, picture)},
      {"markdown", fmt::format("[![Points and rank]({})]({})", picture, target)},
      {"html",
       fmt::format(R"(<a href="{}"><img src="{}" alt="Points and rank"></a>)", target, picture)}};
}

Page certificate(const Site& site, const Asked& asked) {
  Page page = award(site, asked, "certificate.html");
  page.values["date"] = date_text(stats::day_of(site.clock.now()));
  return page;
}

}  // namespace foldpost::web
