#include "work_server/recovery/recovery.hpp"

#include <spdlog/spdlog.h>

#include "common/delivery/second_copy.hpp"
#include "common/server/intake/record_signer.hpp"
#include "common/server/intake/result_queue.hpp"
#include "common/server/maintenance/own_files.hpp"
#include "common/server/store/project_disk.hpp"
#include "common/server/store/removed_projects.hpp"
#include "common/server/store/sealed_files.hpp"
#include "work_server/issuing/single_copies.hpp"
#include "work_server/projects/projects.hpp"
#include "work_server/projects/trajectories.hpp"
#include "work_server/projects/trajectory_edits.hpp"

namespace foldpost {
namespace {

Time next_look(Time returned_at, Time now) {
  return now + std::clamp<Duration>((now - returned_at) / 10, 1s, 1min);
}

/// The ticket is with its host, or its result is with a collector or in our validation queue.
void keep_waiting(Transaction& tx, const Ticket& ticket, const TicketHistory& history, Time now) {
  if (is_spent(history)) return;
  const Time from = history.receipts.empty() ? ticket.issued_at : now;
  trajectories::reserve(tx, ticket, from + ticket.timeout);
}

}  // namespace

/// Where one returned ticket stands, in one transaction.
struct Recovery::TicketState {
  TicketState(Transaction& tx, const std::string& server, const OwnFiles& files,
              const Ticket& ticket)
      : history(journal_table::history(tx, ticket.id)),
        head(trajectories::head_of(tx, ticket.unit)) {
    const auto* receipt = history.receipt_by(server);
    if (receipt == nullptr) return;
    const Receipt& own = receipt->record;
    has_files = files.are_stored();
    if (has_files || own.steps == 0 || !head || !journal_table::contains(tx, own.manifest)) return;
    const auto* verdict = history.verdict();
    const bool is_next =
        head->gen == ticket.unit.gen && head->state == trajectories::start_of(ticket);
    if (verdict != nullptr ? verdict->record.outcome == Outcome::used && is_next
                           : head->gen <= ticket.unit.gen) {
      to_fetch = result_queue::files_to_hold(tx, own.manifest);
    }
  }

  TicketHistory history;
  /// Empty if no server has a record of its project.
  std::optional<trajectories::Head> head;
  bool has_files = false;
  /// Empty unless we lack files that the trajectory can still use.
  std::vector<FileRef> to_fetch;
};

/// Uses the result again if it was used and can be, and makes its verdict say what is so.
void Recovery::replay_verdict(Transaction& tx, const Ticket& ticket, const TicketState& found,
                              const Verdict& verdict) const {
  const RecordSigner signer = RecordSigner::of(self, peers.time_for(self.name));
  result_queue::settle(tx, ticket.id, signer.now);
  if (!found.head || verdict.outcome == Outcome::invalid) return;
  const bool was_used = verdict.outcome == Outcome::used;
  const bool is_used =
      trajectories::has_used(tx, ticket.id) ||
      (was_used && found.has_files &&
       trajectories::advance(tx, ticket,
                             Signed<Manifest>::verify(journal_table::get(tx, verdict.manifest)),
                             verdict.judged_at, false));
  // Its failures have come back before this, and may have made the project look broken.
  if (is_used && ticket.unit.gen == 0) projects::note_first_pass(tx, ticket.unit.project);
  if (is_used) spdlog::info("ticket {}: recovered {}", ticket.id, ticket.unit.describe());
  if (is_used == was_used) return;
  const auto replacement =
      is_used
          ? signer.judge(ticket.id, verdict.manifest, found.history, Outcome::used, std::nullopt)
          : signer.judge(ticket.id, verdict.manifest, found.history, Outcome::not_needed,
                         "it, or a unit before it, was lost with the server's disk");
  journal.append(tx, replacement.envelope());
}

void Recovery::conclude(Transaction& tx, const Ticket& ticket, const TicketState& found) const {
  const RecordSigner signer = RecordSigner::of(self, peers.time_for(self.name));
  const TicketHistory& history = found.history;
  returned_tickets::remove(tx, ticket.id);
  const auto* own = history.receipt_by(self.name);
  if (own == nullptr) {
    keep_waiting(tx, ticket, history, signer.now);
    return;
  }

  if (!found.has_files) {
    const bool was_of_use = own->record.steps > 0 && !history.was_of_no_use(own->record.manifest);
    if (was_of_use && !history.lost_by(self.name))
      journal.append(tx, signer.admit_loss(own->record).envelope());
  } else if (!result_queue::held_manifest(tx, ticket.id)) {
    result_queue::add_again(tx, ticket, Signed<Receipt>::recall(own->envelope));
  }
  if (const auto* verdict = history.verdict()) {
    replay_verdict(tx, ticket, found, verdict->record);
  } else if (found.has_files) {
    result_queue::put_off(tx, ticket.id, Time{});
    keep_waiting(tx, ticket, history, signer.now);
  } else {
    result_queue::settle(tx, ticket.id, signer.now);
    journal.append(tx, signer
                           .judge(ticket.id, own->record.manifest, history, Outcome::not_needed,
                                  "it was lost with the server's disk")
                           .envelope());
  }
}

bool Recovery::has_sought_enough(const returned_tickets::Waiting& returned,
                                 const Ticket& ticket) const {
  // Hosts keep their results only in a network with a collector.
  return clock.now() > returned.sought_since.value_or(clock.now()) + ticket.timeout ||
         collectors_of(*self.directory.current(), self.name).empty();
}

void Recovery::recover_sealed(const returned_tickets::Waiting& returned,
                              const TicketRecords& records, FileFetcher& fetcher) const {
  const Ticket ticket = records.ticket();
  const TicketHistory history = records.history();
  const auto* verdict = history.verdict();
  std::optional<Signed<Manifest>> used;
  std::vector<FileRef> files;
  const bool has_edits_pending = database.read_blocking([&](Transaction& tx) {
    const auto head = trajectories::head_of(tx, ticket.unit);
    if (head && head->gen == ticket.unit.gen && verdict != nullptr &&
        verdict->record.outcome == Outcome::used) {
      used = Signed<Manifest>::recall(
          *std::ranges::find(records.records, verdict->record.manifest, &Envelope::hash));
      files = (*used)->files;
      std::erase_if(files,
                    [archived = result_queue::archived_files(tx, ticket.id)](const FileRef& file) {
                      return std::ranges::contains(archived, file.name);
                    });
    }
    return trajectory_edits::are_pending(tx, ticket.unit.project);
  });
  const BlobStore::Mark mark = blobs.mark();
  const bool can_search = !has_edits_pending && !admission.disk_trouble();
  const bool has_files = can_search && fetcher.fetch_all(files, peers.reached());
  database.transact_blocking([&](Transaction& tx) {
    if (!can_search || blobs.may_have_removed(files, mark) ||
        (!has_files && !has_sought_enough(returned, ticket))) {
      if (can_search) returned_tickets::note_failed_search(tx, ticket.id, clock.now());
      returned_tickets::put_off(tx, ticket.unit, next_look(returned.returned_at, clock.now()));
      return;
    }
    returned_tickets::remove(tx, ticket.id);
    result_queue::forget_archived(tx, {ticket.id});
    if (!has_files)
      spdlog::warn("{}: its result's files are lost, so it will be run again", ticket.label());
    if (!used || !has_files ||
        !trajectories::advance(tx, ticket, *used, verdict->record.judged_at,
                               records.energy_checked))
      return;
    trajectories::seal(tx, {ticket.id});
    if (ticket.unit.gen == 0) projects::note_first_pass(tx, ticket.unit.project);
    sealed_files::add(tx, {std::from_range, files | std::views::transform([&](const FileRef& file) {
                                              return sealed_files::Claim(file.sha256, ticket.id);
                                            })});
    project_disk::add(tx, ticket.unit.project, total_size(files));
    spdlog::info("ticket {}: recovered {}", ticket.id, ticket.unit.describe());
  });
}

void Recovery::recover_ticket(const returned_tickets::Waiting& returned, FileFetcher& fetcher,
                              const std::stop_token& stop) const {
  bool is_sealed = false;
  const TicketRecords records = database.read_blocking([&](Transaction& tx) {
    is_sealed = !journal_table::ticket(tx, returned.ticket);
    return segments.find(tx, returned.ticket, self.name);
  });
  if (records.records.empty()) {
    database.transact_blocking(
        [&](Transaction& tx) { returned_tickets::remove(tx, returned.ticket); });
    return;
  }
  const Ticket ticket = records.ticket();
  const auto is_removed = [&](Transaction& tx) {
    return removed_projects::has(tx, ticket.unit.project);
  };
  if (database.query_blocking(is_removed)) {
    database.transact_blocking([&](Transaction& tx) {
      returned_tickets::remove(tx, ticket.id);
      single_copies::remove(tx, ticket.id);
    });
    return;
  }
  if (is_sealed) {
    recover_sealed(returned, records, fetcher);
    return;
  }
  std::optional<OwnFiles> files(std::in_place, database, blobs, self.name, ticket.id);
  const TicketState before = database.read_blocking(
      [&](Transaction& tx) { return TicketState(tx, self.name, *files, ticket); });
  bool has_searched_in_vain = false;
  bool is_gone = false;
  // With no room for it, a result is not gone, and no time limit makes it so.
  if (!before.to_fetch.empty() && !admission.disk_trouble()) {
    std::vector<std::string> holders;
    for (const ServerEntry& peer : self.active_peers()) {
      if (before.history.receipt_by(peer.name) != nullptr) holders.push_back(peer.name);
    }
    has_searched_in_vain = !fetcher.fetch_all(before.to_fetch, holders);
    if (stop.stop_requested()) return;
    is_gone = has_sought_enough(returned, ticket);
    files.emplace(database, blobs, self.name, ticket.id);
  }
  database.transact_blocking([&](Transaction& tx) {
    const TicketState found(tx, self.name, *files, ticket);
    if (files->is_outdated(tx) || (!found.to_fetch.empty() && !is_gone) ||
        trajectory_edits::are_pending(tx, ticket.unit.project)) {
      if (has_searched_in_vain) returned_tickets::note_failed_search(tx, ticket.id, clock.now());
      returned_tickets::put_off(tx, ticket.unit, next_look(returned.returned_at, clock.now()));
      return;
    }
    if (!found.head) {
      spdlog::warn("ticket {}: no server has a record of its project, {}: add it again", ticket.id,
                   ticket.unit.project_name);
    }
    conclude(tx, ticket, found);
  });
}

}  // namespace foldpost
