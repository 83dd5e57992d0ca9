#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace foldpost::stats {

struct Score {
  std::int64_t points = 0;
  std::int64_t units = 0;

  Score& operator+=(const Score& more) {
    points += more.points;
    units += more.units;
    return *this;
  }
  bool operator==(const Score&) const = default;
};

/// `Key` is a donor's name or a team's number.
template <class Key>
struct Line {
  Key key{};
  Score score;
  /// From 1. Equal points share a rank.
  std::int64_t rank = 0;

  bool operator==(const Line&) const = default;
};

/// Scores in order, the highest first and ties by key. A change, a rank and a page each take a time
/// that grows with the logarithm of their number.
template <class Key>
class Ranking {
 public:
  Ranking();
  Ranking(Ranking&& other) noexcept;
  Ranking& operator=(Ranking&& other) noexcept;
  ~Ranking();

  /// A key that is left with no units goes. Says whether the key is new.
  bool add(const Key& key, Score change);

  [[nodiscard]] std::int64_t size() const;
  [[nodiscard]] std::optional<Line<Key>> find(const Key& key) const;
  /// A key with no units has no score, and is ranked last.
  [[nodiscard]] Line<Key> line_of(const Key& key) const;
  /// Its place in the order, from 0: size() if it has none.
  [[nodiscard]] std::int64_t place_of(const Key& key) const;
  [[nodiscard]] std::vector<Line<Key>> lines(std::int64_t first, std::int64_t count) const;
  [[nodiscard]] std::vector<Line<Key>> all() const { return lines(0, size()); }

 private:
  // Boost.MultiIndex is slow to compile.
  struct Index;
  std::unique_ptr<Index> index_;
};

extern template class Ranking<std::string>;
extern template class Ranking<std::int64_t>;

}  // namespace foldpost::stats
