#include "common/server/stats/name_search.hpp"

#include <cstring>
#include "common/server/stats/search_key.hpp"

namespace foldpost::stats {
namespace {

/// With more matches than this, the best are found sooner by reading down the ranking.
constexpr std::size_t kManyMatches = 8000;

std::vector<Line<std::string>> read_down(const Ranking<std::string>& ranking,
                                         const std::string& wanted, std::int64_t count) {
  constexpr std::int64_t kStride = 500;
  std::vector<Line<std::string>> found;
  for (std::int64_t first = 0; first < ranking.size() && std::ssize(found) < count;
       first += kStride) {
    for (auto& line : ranking.lines(first, kStride)) {
      if (search_key(line.key).contains(wanted)) found.push_back(std::move(line));
    }
  }
  keep_best(found, count);
  return found;
}

}  // namespace

void NameSearch::add(const std::string& name) {
  starts_.push_back(folded_.size());
  folded_ += search_key(name) + '\n';
  names_.push_back(name);
}

std::vector<Line<std::string>> NameSearch::find(std::string_view part,
                                                const Ranking<std::string>& ranking,
                                                std::int64_t count) const {
  const std::string wanted = search_key(part);
  if (wanted.empty()) {
    const auto line = ranking.find(std::string(part));
    return line ? std::vector{*line} : std::vector<Line<std::string>>();
  }
  std::vector<std::size_t> matches;
  for (std::size_t from = 0; from < folded_.size();) {
    const auto* hit = static_cast<const char*>(
        memmem(&folded_[from], folded_.size() - from, wanted.data(), wanted.size()));
    if (hit == nullptr) break;
    if (matches.size() == kManyMatches) return read_down(ranking, wanted, count);
    const auto next =
        std::ranges::upper_bound(starts_, static_cast<std::size_t>(hit - folded_.data()));
    matches.push_back(next - starts_.begin() - 1);
    from = next == starts_.end() ? folded_.size() : *next;
  }
  std::vector<Line<std::string>> found;
  for (const std::size_t match : matches) {
    if (auto line = ranking.find(names_[match])) found.push_back(*std::move(line));
  }
  keep_best(found, count);
  return found;
}

}  // namespace foldpost::stats
