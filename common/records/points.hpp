#pragma once

#include <optional>
#include <string>

#include "common/records/records.hpp"

namespace foldpost {

/// Whether handing `unit` back after `steps_done` moves its trajectory on and earns points. If not,
/// it only releases the unit.
bool steps_count(const Unit& unit, std::int64_t steps_done);

struct Credit {
  std::int64_t steps = 0;
  std::int64_t points = 0;
  std::optional<std::string> no_bonus;
};

/// `elapsed` runs from the ticket's issue to the result's first acceptance by any server.
Credit credit_for(const Ticket& ticket, std::int64_t steps_done, Duration elapsed);

/// Standing is counted in millionths of a full unit, so that its sums are exact in any order.
inline constexpr std::int64_t kWholeUnit = 1'000'000;

/// Rounds up, so that three thirds make a whole.
std::int64_t unit_share(std::int64_t steps, std::int64_t full_steps);

struct Standing {
  std::int64_t good_share = 0;
  /// Invalid or expired. Each counts as a full unit taken.
  std::int64_t bad_tickets = 0;

  [[nodiscard]] bool earns_bonus() const;
  /// The full units still to be returned before it does.
  [[nodiscard]] std::int64_t units_to_bonus() const;
};

}  // namespace foldpost
