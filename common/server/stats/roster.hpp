#pragma once

#include "common/server/stats/sum_tables.hpp"

namespace foldpost::stats {

struct Member {
  std::string name;
  Score score;
  Time first_at;
  Time last_at;
  /// Its points on each of the days that a trend is taken from.
  std::vector<std::pair<Day, std::int64_t>> recent;

  [[nodiscard]] std::int64_t points_in(Days days) const;
};

/// A team's members, side by side in memory, so that the largest team sorts in milliseconds.
class Roster {
 public:
  /// Members go in the order of this, the least first. One with none is left out.
  using SortKey = std::function<std::optional<double>(const Member&)>;

  Roster() = default;
  explicit Roster(std::vector<Member> members);

  /// Each name comes once, and one with no units goes. All take one pass over the team.
  void set(const std::vector<Stint>& stints);
  /// Forgets that member's days before `first_kept`.
  void add_points(const std::string& name, Day day, std::int64_t points, Day first_kept);

  /// By name, whatever its capitals.
  [[nodiscard]] const std::vector<Member>& members() const { return members_; }

  class Selection {
   public:
    [[nodiscard]] std::int64_t size() const { return std::ssize(keyed_); }
    std::vector<Member> take(std::int64_t first, std::int64_t count);

   private:
    friend class Roster;
    std::vector<std::pair<double, const Member*>> keyed_;
  };

  /// Ties go by name. It holds until the roster changes.
  [[nodiscard]] Selection select(const SortKey& key) const;

 private:
  std::vector<Member>::iterator place_of(const std::string& name);

  std::vector<Member> members_;
};

}  // namespace foldpost::stats
