#pragma once

#include <deque>
#include <mutex>
#include <set>

#include "common/os/clock.hpp"
#include "common/server/database/database.hpp"
#include "work_server/validation/check_context.hpp"

namespace foldpost {

/// Says which result is checked next. Projects take turns, and within one the results that a
/// trajectory waits for come first. Any thread may call it, and `take` blocks.
class CheckQueue {
 public:
  struct Item {
    Parcel result;
    CheckContext context;
  };

  CheckQueue(const os::Clock& clock, Database& database) : clock_(clock), database_(database) {}

  /// It is not given again until it is released, and neither is another of its trajectory.
  std::optional<Item> take(const std::set<ProjectId>& except);
  /// Says whether any other was kept waiting.
  bool release(const TicketId& ticket);

 private:
  using Trajectory = std::tuple<ProjectId, std::int64_t, std::int64_t>;

  /// Reads a few at once. False if none waits.
  bool read_ahead(const std::set<ProjectId>& except);

  const os::Clock& clock_;
  Database& database_;
  std::mutex mutex_;
  std::deque<Item> ahead_;
  Instant read_at_;
  std::int64_t taken_since_read_ = 0;
  std::map<TicketId, Trajectory> taken_;
  std::vector<TicketId> kept_waiting_;
  std::int64_t turns_ = 0;
  std::map<ProjectId, std::int64_t> last_turn_;
};

}  // namespace foldpost
