#pragma once

#include <mutex>

#include "client/units/unit_store.hpp"
#include "common/protocol/client_status.hpp"

namespace foldpost {

/// What every stage of a unit has in common.
UnitStatus status_of(const Ticket& ticket);

/// The totals of all the settled units, and the latest of them. Any thread may call it.
class History {
 public:
  struct Summary {
    std::int64_t receipts = 0;
    std::int64_t refused = 0;
    std::int64_t points = 0;
    std::map<std::string, std::int64_t> points_by_day;
    /// Oldest first.
    std::vector<UnitStatus> latest;
  };

  History(const UnitStore& store, std::size_t keep);

  void add(const SettledUnit& unit);
  /// For one that has been added before.
  void update(const SettledUnit& unit);
  [[nodiscard]] Summary summary() const;
  [[nodiscard]] std::int64_t receipts() const;

 private:
  /// `sign` is 1 or -1. The caller holds the lock.
  void count_points(const UnitStatus& unit, std::int64_t sign);

  std::size_t keep_;
  mutable std::mutex mutex_;
  Summary totals_;
  std::map<std::pair<Time, TicketId>, UnitStatus> latest_;
};

}  // namespace foldpost
