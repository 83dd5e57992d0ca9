#include "work_server/issuing/ticket_effects.hpp"

#include <spdlog/spdlog.h>

#include "common/records/points.hpp"
#include "common/server/store/file_owners.hpp"
#include "work_server/auditing/audit_tables.hpp"
#include "work_server/issuing/blame.hpp"
#include "work_server/issuing/open_tickets.hpp"
#include "work_server/issuing/sampling.hpp"
#include "work_server/issuing/single_copies.hpp"
#include "work_server/projects/failed_units.hpp"
#include "work_server/projects/projects.hpp"
#include "work_server/projects/verified_units.hpp"

namespace foldpost {
namespace {

void count_failure(Transaction& tx, const Ticket& ticket, const Verdict& verdict,
                   const Manifest& manifest, const TicketHistory& history) {
  const bool failed_on_host = verdict.outcome == Outcome::not_needed && manifest.failure;
  if (!failed_on_host && verdict.outcome != Outcome::invalid) return;
  projects::note_failure(tx, ticket.unit, verdict.reason.value_or("no reason given"));
  if (verdict.outcome == Outcome::invalid) sampling::forget_record(tx, ticket);
  // A second manifest is its host's doing, whatever the trajectory is like.
  if (history.judged_manifest() != verdict.manifest) return;
  const FileRef* log = failed_on_host ? find_file(manifest.files, file_name::kLog) : nullptr;
  const auto excused =
      failed_units::add(tx, ticket, verdict, log != nullptr ? std::optional(*log) : std::nullopt);
  for (const auto& [id, failed] : journal_table::tickets(tx, excused))
    blame::excuse_device(tx, failed);
  if (excused.empty()) return;
  tx.after_commit([label = ticket.label()] {
    spdlog::warn("{} has failed for three donors in good standing, so its trajectory is set aside",
                 label);
  });
}

void end_replay(Transaction& tx, const Ticket& ticket, const Verdict& verdict,
                const Manifest& manifest) {
  using audit_tables::ReplayState;
  std::optional<ReplayState> state;
  if (verdict.outcome == Outcome::invalid || manifest.failure) {
    state = ReplayState::failed;
  } else if (steps_count(ticket.unit, manifest.steps)) {
    state = ReplayState::answered;
    audit_tables::keep_files_of(tx, ticket.id, manifest.files);
  }
  audit_tables::end_replay(tx, ticket.id, state);
}

/// A result that had a verdict has another: an audit has verified it, or has withdrawn it.
void take_revision(Transaction& tx, const Ticket& ticket, const Verdict& verdict, Time now) {
  if (verdict.outcome == Outcome::invalid &&
      trajectories::rewind(tx, ticket, verdict.manifest, now)) {
    // It is the head again, even if its own unit has been archived.
    file_owners::claim(tx, ticket.unit.project, {require_file(ticket.inputs, file_name::kState)});
    projects::note_export(tx, ticket.unit.project, std::nullopt);
  }
  trajectories::note_revised(tx, ticket.unit, now);
}

}  // namespace

void TicketEffects::take_issued_ticket(Transaction& tx, const Ticket& ticket) {
  open_tickets::add(tx, ticket);
  scheduler_.note_taken(tx, ticket.unit, clock_.now());
}

void TicketEffects::take_returned_ticket(Transaction& tx, const Ticket& ticket) {
  trajectories::reserve(tx, ticket, ticket.issued_at + ticket.timeout);
  take_issued_ticket(tx, ticket);
}

void TicketEffects::take_receipt(Transaction& tx, const Ticket& ticket, const Receipt& receipt,
                                 const TicketHistory& history) {
  single_copies::follow(tx, ticket, history);
  if (receipt.is_copy.value_or(false)) return;
  const bool is_first = history.receipts.size() == 1;
  if (is_first) open_tickets::remove(tx, ticket.id);
  const bool is_here = receipt.server == ticket.origin;
  // A result that is here needs only the time for its check.
  const bool has_time = is_here && clock_.now() < ticket.issued_at + (ticket.timeout / 2);
  tx.after_commit([this, id = ticket.id] { newcomers_.remove(id); });
  if (is_spent(history)) {
    trajectories::release(tx, ticket);
  } else if ((is_first || is_here) && !has_time) {
    trajectories::extend_reservation(tx, ticket, clock_.now());
  }
  scheduler_.take_record(tx, history, clock_.now());
}

void TicketEffects::take_verdict(Transaction& tx, const Ticket& ticket, const Verdict& verdict,
                                 const Manifest& manifest, const TicketHistory& history,
                                 bool is_returned) {
  if (history.receipts.empty()) open_tickets::remove(tx, ticket.id);
  const bool is_used = verdict.outcome == Outcome::used;
  // Using a result here and now has freed its trajectory already.
  if (is_spent(history) && (!is_used || is_returned)) trajectories::release(tx, ticket);
  if (!is_used) single_copies::follow(tx, ticket, history);
  verified_units::take_verdict(tx, ticket, verdict, history);
  if (ticket.unit.replay) {
    // Its failure may be the doing of the host that it audits.
    if (history.judged_manifest() == verdict.manifest) end_replay(tx, ticket, verdict, manifest);
  } else if (history.verdicts.size() > 1) {
    take_revision(tx, ticket, verdict, verdict.judged_at);
  }
  if (ticket.unit.replay || verdict.reason == blame::kInputsWereDamaged) {
    scheduler_.take_record(tx, history, clock_.now());
    return;
  }
  if (verdict.outcome == Outcome::invalid || manifest.failure) {
    blame::note_failure(tx, ticket, verdict.judged_at);
  } else if (steps_count(ticket.unit, manifest.steps)) {
    blame::note_pass(tx, ticket, verdict.judged_at);
  }
  count_failure(tx, ticket, verdict, manifest, history);
  scheduler_.take_record(tx, history, clock_.now());
  if (!manifest.trouble) return;
  tx.after_commit([label = ticket.label(), trouble = printable(*manifest.trouble)] {
    spdlog::warn("{}: its host had trouble. {}", label, trouble);
  });
}

bool TicketEffects::is_superseded(Transaction& tx, const Ticket& ticket) {
  return !ticket.unit.replay && trajectories::has_passed(tx, ticket);
}

}  // namespace foldpost
