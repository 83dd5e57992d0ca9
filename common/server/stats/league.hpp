#pragma once

#include <algorithm>

#include "common/server/stats/periods.hpp"
#include "common/server/stats/ranking.hpp"

namespace foldpost::stats {

/// The donors' or the teams' rankings: for each period, and for the one before it.
template <class Key>
class League {
 public:
  struct Window {
    Days days;
    Ranking<Key> ranking;
  };

  explicit League(Day today) {
    for (const Period period : kPeriods) {
      windows_.push_back({.days = days_of(period, today)});
      windows_.push_back({.days = days_before(period, today)});
    }
  }

  /// Says whether the key is new to the league.
  bool add(const Key& key, Day day, Score change) {
    bool is_new = false;
    for (Window& window : windows_) {
      if (!window.days.contain(day)) continue;
      is_new |= window.ranking.add(key, change) && window.days == Days{};
    }
    return is_new;
  }

  /// Tomorrow's league, with only the windows that this one has nothing for. `read` ranks some
  /// days.
  [[nodiscard]] League new_windows(Day tomorrow,
                                   const std::function<Ranking<Key>(Days)>& read) const {
    League next(tomorrow);
    for (Window& window : next.windows_) {
      if (window.days.contain(tomorrow) &&
          !std::ranges::contains(windows_, window.days, &Window::days))
        window.ranking = read(window.days);
    }
    return next;
  }

  /// Becomes `next`, from new_windows(), with what still holds of this one.
  void move_on(League next) {
    Window& until_yesterday = windows_.back();
    for (const Line<Key>& line : in(Period::day).all())
      until_yesterday.ranking.add(line.key, line.score);
    ++until_yesterday.days.last;
    for (Window& window : next.windows_) {
      const auto same = std::ranges::find(windows_, window.days, &Window::days);
      if (same != windows_.end()) window.ranking = std::move(same->ranking);
    }
    windows_ = std::move(next.windows_);
  }

  [[nodiscard]] const Ranking<Key>& in(Period period) const {
    return windows_.at(2UZ * std::to_underlying(period)).ranking;
  }
  [[nodiscard]] const Ranking<Key>& before(Period period) const {
    return windows_.at((2UZ * std::to_underlying(period)) + 1).ranking;
  }
  /// Empty if it had no rank before.
  [[nodiscard]] std::optional<std::int64_t> places_gained(Period period,
                                                          const Line<Key>& line) const {
    return before(period).find(line.key).transform(
        [&](const auto& then) { return then.rank - line.rank; });
  }

  std::vector<Window>& windows() { return windows_; }
  [[nodiscard]] const std::vector<Window>& windows() const { return windows_; }

 private:
  std::vector<Window> windows_;
};

}  // namespace foldpost::stats
