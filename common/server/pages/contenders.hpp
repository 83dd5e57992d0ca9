#pragma once

// Teams and donors that a reader has named, side by side.

#include "common/server/pages/page.hpp"

namespace foldpost::web {

struct Contender {
  std::string name;
  std::string link;
  /// Empty for a donor.
  std::optional<std::int64_t> team;
  /// For all time.
  stats::Score score;
  std::int64_t rank = 0;
  stats::Series days;
};

/// Those of `teams=`, each once, with their points on `days`. A line has a name, or numbers. Throws
/// BadInput that names one which is not found.
std::vector<Contender> teams_asked_for(const Site& site, const Asked& asked, std::int64_t most,
                                       stats::Days days);
/// The same for `donors=`, with a name on each line.
std::vector<Contender> donors_asked_for(const Site& site, const Asked& asked, std::int64_t most,
                                        stats::Days days);

/// Fills a page with a form in. A mistake is shown beside the form, which keeps what was typed.
Page answer_form(Page page, const Asked& asked, std::initializer_list<const char*> fields,
                 const std::function<void(Page&)>& answer);

/// Each line has a colour and a dash of its own.
inline constexpr std::int64_t kMostLinesInChart = 7;

/// For lines.html. `value_on` gives a contender's figure for a day.
Json line_chart(std::string_view label, std::span<const Contender> contenders, stats::Days days,
                const std::function<std::int64_t(const Contender&, stats::Day)>& value_on);

}  // namespace foldpost::web
