#include "work_server/sealing/own_tickets.hpp"

#include "common/server/intake/result_queue.hpp"
#include "common/server/journal/returned_tickets.hpp"
#include "common/server/store/removed_projects.hpp"
#include "work_server/issuing/open_tickets.hpp"
#include "work_server/issuing/single_copies.hpp"
#include "work_server/projects/failed_units.hpp"
#include "work_server/projects/projects.hpp"
#include "work_server/projects/trajectories.hpp"
#include "work_server/validation/copies.hpp"

namespace foldpost {
namespace {

/// A ticket that is in none of our chains. Recovery takes it from here if it should be.
void recall_outcome(Transaction& tx, const TicketRecords& sealed, bool had_verdict, Time now) {
  const TicketHistory history = sealed.history();
  const Ticket ticket = sealed.ticket();
  const auto* judged = history.verdict();
  if (judged == nullptr || removed_projects::has(tx, ticket.unit.project)) return;
  const Verdict& verdict = judged->record;
  if (verdict.outcome == Outcome::used) returned_tickets::add(tx, ticket, now);
  if (had_verdict || (verdict.outcome != Outcome::invalid &&
                      !sealed.manifest(verdict.manifest).value_or(Manifest()).failure))
    return;
  projects::note_failure(tx, ticket.unit, verdict.reason.value_or("no reason given"));
  failed_units::record(tx, ticket, verdict, std::nullopt);
}

}  // namespace

void prune_own_tickets(Transaction& tx, Week week, const Segment& local, const Segment& sealed,
                       Time now) {
  const auto ids = ids_of(local);
  const auto links = trajectories::energy_checks(tx, ids);
  for (const auto& [id, its] : local) {
    if (!links.contains(id) && result_queue::held_manifest(tx, id))
      result_queue::release(tx, id, its.result_files(), now);
  }
  for (const auto& [id, its] : sealed) {
    if (!links.contains(id))
      recall_outcome(tx, its, local.contains(id) && local.at(id).history().verdict() != nullptr,
                     now);
  }
  trajectories::seal(tx, ids);
  open_tickets::seal(tx, ids);
  single_copies::seal(tx, ids);
  // A result leaves two, and as many again works off those from before marks had weeks.
  forget_marks(tx, week, 4 * std::ssize(sealed));
}

}  // namespace foldpost
