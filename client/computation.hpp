#pragma once

#include "client/supplier.hpp"

namespace foldpost {

/// How one core's time with a unit ended. With no result and no failure, it was stopped early.
struct Stint {
  std::optional<RunResult> result;
  std::optional<std::string> failure;
  /// By its origin.
  bool asked_back = false;
  /// The steps in its last checkpoint, as far as the core said.
  std::int64_t checkpointed = 0;
};

/// Runs one core until the unit ends or fails, or until a stop request, the origin or the owner's
/// rules stop it. Near the end it asks `supplier` for the next unit. Throws os::DiskFull.
Stint compute(Host& host, Station& station, Supplier& supplier, const Ticket& ticket,
              const UnitNotes& notes, const std::stop_token& stop);

}  // namespace foldpost
