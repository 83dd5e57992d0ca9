#include "common/server/stats/ranking.hpp"

#include <boost/multi_index/hashed_index.hpp>
#include <boost/multi_index/key.hpp>
#include <boost/multi_index/ranked_index.hpp>
#include <boost/multi_index_container.hpp>

namespace foldpost::stats {
namespace {

namespace indexes = boost::multi_index;

template <class Key>
struct Entry {
  Key key;
  std::int64_t points;
  std::int64_t units;
};

template <class Key>
using Entries = indexes::multi_index_container<
    Entry<Key>,
    indexes::indexed_by<
        indexes::hashed_unique<indexes::key<&Entry<Key>::key>>,
        indexes::ranked_unique<indexes::key<&Entry<Key>::points, &Entry<Key>::key>,
                               indexes::composite_key_compare<std::greater<>, std::less<>>>>>;

}  // namespace

template <class Key>
struct Ranking<Key>::Index : Entries<Key> {
  [[nodiscard]] const auto& in_order() const { return this->template get<1>(); }
  [[nodiscard]] std::int64_t rank_of(std::int64_t points) const {
    return static_cast<std::int64_t>(in_order().lower_bound_rank(points)) + 1;
  }
};

template <class Key>
Ranking<Key>::Ranking() : index_(std::make_unique<Index>()) {}
template <class Key>
Ranking<Key>::Ranking(Ranking&& other) noexcept = default;
template <class Key>
Ranking<Key>& Ranking<Key>::operator=(Ranking&& other) noexcept = default;
template <class Key>
Ranking<Key>::~Ranking() = default;

template <class Key>
bool Ranking<Key>::add(const Key& key, Score change) {
  const auto found = index_->find(key);
  if (found == index_->end()) {
    return change.units != 0 &&
           index_->insert({.key = key, .points = change.points, .units = change.units}).second;
  }
  if (found->units + change.units == 0) {
    index_->erase(found);
  } else {
    index_->modify(found, [&](Entry<Key>& entry) {
      entry.points += change.points;
      entry.units += change.units;
    });
  }
  return false;
}

template <class Key>
std::int64_t Ranking<Key>::size() const {
  return std::ssize(*index_);
}

template <class Key>
std::optional<Line<Key>> Ranking<Key>::find(const Key& key) const {
  const auto found = index_->find(key);
  if (found == index_->end()) return std::nullopt;
  return Line<Key>{.key = key,
                   .score = {.points = found->points, .units = found->units},
                   .rank = index_->rank_of(found->points)};
}

template <class Key>
Line<Key> Ranking<Key>::line_of(const Key& key) const {
  return find(key).value_or(Line<Key>{.key = key, .rank = size() + 1});
}

template <class Key>
std::int64_t Ranking<Key>::place_of(const Key& key) const {
  return static_cast<std::int64_t>(
      index_->in_order().rank(index_->template project<1>(index_->find(key))));
}

template <class Key>
std::vector<Line<Key>> Ranking<Key>::lines(std::int64_t first, std::int64_t count) const {
  std::vector<Line<Key>> found;
  const std::int64_t end = std::min(size(), first + count);
  if (first >= end) return found;
  found.reserve(end - first);
  auto entry = index_->in_order().nth(first);
  for (std::int64_t place = first; place < end; ++place, ++entry) {
    std::int64_t rank = found.empty() ? index_->rank_of(entry->points) : place + 1;
    if (!found.empty() && found.back().score.points == entry->points) rank = found.back().rank;
    found.push_back({.key = entry->key,
                     .score = {.points = entry->points, .units = entry->units},
                     .rank = rank});
  }
  return found;
}

template class Ranking<std::string>;
template class Ranking<std::int64_t>;

}  // namespace foldpost::stats
