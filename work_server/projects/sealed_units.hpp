#pragma once

// Which ticket each sealed link of a chain has. The rest is in its segment.

#include "common/records/records.hpp"
#include "common/server/database/transaction.hpp"

namespace foldpost::sealed_units {

struct Link {
  ProjectId project;
  std::int64_t run = 0;
  std::int64_t clone = 0;
  std::int64_t gen = 0;
  TicketId ticket;
};

void add(Transaction& tx, const Link& link);
std::optional<TicketId> ticket_at(Transaction& tx, const Unit& unit);

/// Up to 64 gens of one trajectory.
struct Part {
  std::int64_t run = 0;
  std::int64_t clone = 0;
  std::int64_t number = 0;
  std::vector<TicketId> tickets;
};
std::optional<Part> any_part(Transaction& tx, const ProjectId& project);
/// False if it had gone already.
bool remove(Transaction& tx, const ProjectId& project, const Part& part);

}  // namespace foldpost::sealed_units
