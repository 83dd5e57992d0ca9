#include "work_server/recovery/recovery.hpp"

#include <spdlog/spdlog.h>

#include "common/link/download.hpp"
#include "common/server/intake/record_signer.hpp"
#include "common/server/intake/result_queue.hpp"
#include "common/server/maintenance/own_files.hpp"
#include "work_server/projects/trajectories.hpp"

namespace foldpost {
namespace {

constexpr Duration kPutOffFor = 5s;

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
    own = receipt->record;
    has_files = files.are_stored();
    if (has_files || !head || !journal_table::contains(tx, own->manifest)) return;
    const auto* verdict = history.verdict();
    const bool is_next =
        head->gen == ticket.unit.gen && head->state == trajectories::start_of(ticket);
    if (verdict != nullptr ? verdict->record.outcome == Outcome::used && is_next
                           : head->gen <= ticket.unit.gen) {
      to_fetch = journal_table::get(tx, own->manifest).peek<Manifest>().files;
    }
  }

  TicketHistory history;
  /// Empty if the project was added after the backup.
  std::optional<trajectories::Head> head;
  std::optional<Receipt> own;
  bool has_files = false;
  /// Empty unless we lack files that the trajectory can still use.
  std::vector<FileRef> to_fetch;
};

Recovery::Fetched Recovery::fetch_from(const std::string& collector, const TicketId& ticket,
                                       const std::vector<FileRef>& files,
                                       const std::stop_token& stop) const {
  if (!peers.contact(collector).reachable) return Fetched::not_yet;
  ServerLink link = self.link_to(collector, stop);
  const os::ScratchFolder scratch(scratch_folder);
  try {
    for (const FileRef& file : files) {
      if (blobs.has(file.sha256)) continue;
      const fs::path path = scratch.path() / file.sha256.hex();
      download(file, path, disk, [&](const net::Call& call) { link.send(call); });
      blobs.commit(path, file.sha256);
    }
    return Fetched::all;
  } catch (const StoreUnavailable&) {
    throw;
  } catch (const Error& failure) {
    spdlog::warn("ticket {}: cannot fetch a result back from {}: {}", ticket, collector,
                 failure.what());
    return is_bad_download(failure) ? Fetched::gone : Fetched::not_yet;
  }
}

Recovery::Fetched Recovery::fetch(const TicketState& found, const std::stop_token& stop) const {
  Fetched best = Fetched::gone;
  for (const ServerEntry& peer : self.active_peers()) {
    const auto* receipt = found.history.receipt_by(peer.name);
    if (receipt == nullptr) continue;
    const Fetched outcome = fetch_from(peer.name, receipt->record.ticket, found.to_fetch, stop);
    if (outcome == Fetched::all) return outcome;
    if (outcome == Fetched::not_yet) best = outcome;
  }
  return best;
}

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
  if (!found.own) {
    keep_waiting(tx, ticket, history, signer.now);
    return;
  }

  if (!found.has_files) {
    if (!history.lost_by(self.name)) journal.append(tx, signer.admit_loss(*found.own).envelope());
  } else if (!result_queue::held_manifest(tx, ticket.id)) {
    result_queue::add_again(tx, history, self.name);
  }
  if (const auto* verdict = history.verdict()) {
    replay_verdict(tx, ticket, found, verdict->record);
  } else if (found.has_files) {
    result_queue::put_off(tx, ticket.id, Time{});
    keep_waiting(tx, ticket, history, signer.now);
  } else {
    result_queue::settle(tx, ticket.id, signer.now);
    journal.append(tx, signer
                           .judge(ticket.id, found.own->manifest, history, Outcome::not_needed,
                                  "it was lost with the server's disk")
                           .envelope());
  }
}

void Recovery::recover_ticket(const returned_tickets::Returned& returned,
                              const std::stop_token& stop) const {
  const Ticket& ticket = returned.ticket;
  std::optional<OwnFiles> files(std::in_place, database, blobs, self.name, ticket.id);
  const TicketState before = database.read_blocking(
      [&](Transaction& tx) { return TicketState(tx, self.name, *files, ticket); });
  Fetched fetched = Fetched::not_yet;
  // With no room for it, a result is not gone, and no time limit makes it so.
  if (!before.to_fetch.empty() && !admission.disk_trouble()) {
    fetched = fetch(before, stop);
    if (stop.stop_requested()) return;
    if (clock.now() > returned.returned_at + ticket.timeout) fetched = Fetched::gone;
    files.emplace(database, blobs, self.name, ticket.id);
  }
  database.transact_blocking([&](Transaction& tx) {
    const TicketState found(tx, self.name, *files, ticket);
    if (files->is_outdated(tx) || (!found.to_fetch.empty() && fetched != Fetched::gone)) {
      returned_tickets::put_off(tx, ticket.unit, clock.now() + kPutOffFor);
      return;
    }
    if (!found.head) {
      spdlog::warn("ticket {}: its project, {}, was added after the backup: add it again",
                   ticket.id, ticket.unit.project_name);
    }
    conclude(tx, ticket, found);
  });
}

}  // namespace foldpost
