#pragma once

// What the scheduler keeps over a restart, in the database.

#include "common/budgets/scheduler.hpp"
#include "common/records/ledger.hpp"
#include "common/server/database/transaction.hpp"

namespace foldpost::budget_tables {

/// Needs a transaction that may write.
ProjectTerms load_terms(Transaction& tx, const ProjectId& id);
/// They may be larger or smaller than any before.
void note_new_sizes(Transaction& tx, const ProjectId& id);
StepCost saved_cost(Transaction& tx, const ProjectId& id);
/// The window and the devices.
void load(Transaction& tx, Scheduler& scheduler, Time now);

struct SavedHour {
  Time hour;
  std::string account;
  Tally tally;
};

/// What has changed in the scheduler. Saving it twice does no harm.
struct Changes {
  std::vector<SavedHour> hours;
  std::map<std::string, double> in_progress;
  std::map<ProjectId, StepCost> costs;
  std::vector<DeviceRecord> devices;
};
void save(Transaction& tx, const Changes& changes);
void forget_devices_of(Transaction& tx, const PublicKey& donor);
/// Drops the hours before `window_start`, and the devices long gone.
void prune(Transaction& tx, Time window_start, Time now);

struct Correction {
  Time hour;
  std::string account;
  Charges change;
};
/// Makes what has been charged for the ticket agree with its records. Only the first call
/// for a ticket uses `account`, `step_cost` and `now`. Work from before `window_start` is not
/// charged.
std::optional<Correction> charge(Transaction& tx, const Ticket& ticket,
                                 const TicketHistory& history, std::string account,
                                 double step_cost, Time window_start, Time now);

}  // namespace foldpost::budget_tables
