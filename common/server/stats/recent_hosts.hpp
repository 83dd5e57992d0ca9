#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "common/server/stats/sum_tables.hpp"

namespace foldpost::stats {

/// When each host of the last week had its latest credited unit.
class RecentHosts {
 public:
  RecentHosts(Transaction& tx, Day today);

  void set(const HostTime& host);
  void forget_old(Day today);
  /// `since` is at most a week ago.
  [[nodiscard]] std::int64_t count_since(Time since) const;

 private:
  /// By a hash of its key, which takes a quarter of the room.
  boost::unordered_flat_map<std::size_t, Time> last_at_;
};

}  // namespace foldpost::stats
