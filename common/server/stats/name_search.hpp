#pragma once

#include <algorithm>

#include "common/server/stats/ranking.hpp"

namespace foldpost::stats {

/// Finds donors by any part of their name, as search_key() compares them.
class NameSearch {
 public:
  void add(const std::string& name);
  /// The best `count` of those in `ranking` that hold `part`, in order.
  [[nodiscard]] std::vector<Line<std::string>> find(std::string_view part,
                                                    const Ranking<std::string>& ranking,
                                                    std::int64_t count) const;

 private:
  /// The names' keys, with a line break after each: one scan of this beats a million small ones.
  std::string folded_;
  std::vector<std::size_t> starts_;
  std::vector<std::string> names_;
};

/// Orders lines as a ranking does, and keeps the first `count` different ones.
template <class Key>
void keep_best(std::vector<Line<Key>>& lines, std::int64_t count) {
  std::ranges::sort(lines, {}, [](const Line<Key>& line) { return std::tie(line.rank, line.key); });
  lines.erase(std::ranges::unique(lines).begin(), lines.end());
  lines.resize(std::min(count, std::ssize(lines)));
}

}  // namespace foldpost::stats
