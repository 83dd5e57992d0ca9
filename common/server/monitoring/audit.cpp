#include "common/server/monitoring/audit.hpp"

#include "common/records/trust.hpp"
#include "common/server/intake/result_queue.hpp"
#include "common/server/journal/journal_table.hpp"
#include "common/server/journal/ledger_tables.hpp"
#include "common/server/stats/tallies.hpp"
#include "common/server/store/file_owners.hpp"
#include "common/server/store/removed_projects.hpp"

namespace foldpost {

void Auditor::audit_own_receipt(Transaction& tx, const TicketHistory& history,
                                const Receipt& receipt, AuditReport& report) const {
  const auto is_held = [&](Transaction& at) {
    return result_queue::held_manifest(at, receipt.ticket) == receipt.manifest;
  };
  if (!is_held(tx)) {
    const bool handed_on = self.role == Role::collect && history.judged_manifest().has_value();
    if (handed_on || history.was_of_no_use(receipt.manifest) || history.lost_by(self.name)) return;
    if (history.ticket && removed_projects::has(tx, history.ticket->record.unit.project)) return;
    throw BadInput("this server signed a receipt for ticket {}, but does not hold its result",
                   receipt.ticket);
  }
  const auto files_to_hold = [&](Transaction& at) {
    return result_queue::files_to_hold(at, receipt.manifest);
  };
  auto files = files_to_hold(tx);
  // It may have been archived or removed since this audit's snapshot.
  if (!blobs.has_all(files)) {
    if (!database.read_blocking(is_held)) return;
    files = database.read_blocking(files_to_hold);
  }
  for (const FileRef& file : files) {
    audit_file(tx, blobs, file, fmt::format("ticket {}", receipt.ticket), report);
  }
}

void Auditor::audit_record(Transaction& tx, const Envelope& record, AuditReport& report) const {
  const auto id = ticket_of(record);
  const TicketHistory history = id ? journal_table::history(tx, *id) : TicketHistory{};
  check_record(record, history.ticket ? &history.ticket->record : nullptr,
               *self.directory.current());
  if (id && record.holds<Ticket>() && ledger_entry(tx, *id) != settle(history)) {
    report.add_problem(fmt::format("ticket {}: its ledger entry is not what its records say", *id));
  }
  if (!record.holds<Receipt>()) return;
  const auto receipt = record.peek<Receipt>();
  if (receipt.server == self.name) audit_own_receipt(tx, history, receipt, report);
}

void audit_file(Transaction& tx, const BlobStore& blobs, const FileRef& file,
                const std::string& owner, AuditReport& report) {
  ++report.files;
  if (const auto damage = blobs.find_damage(file)) {
    report.add_problem(fmt::format("{}: {}", owner, *damage));
  } else if (!file_owners::is_owned(tx, file.sha256)) {
    report.add_problem(
        fmt::format("{}: clean-up would take its {} file for an orphan", owner, file.name));
  }
}

void Auditor::audit_segment(Transaction& tx, const Seal& seal, AuditReport& report) const {
  const std::string owner =
      fmt::format("the records of {} sealed up to ticket {}", seal.origin, seal.last);
  const bool is_kept_here = file_owners::is_owned(tx, seal.segment.sha256);
  if (const auto damage = is_kept_here ? blobs.find_damage(seal.segment) : std::nullopt)
    report.add_problem(fmt::format("{}: {}", owner, *damage));
  try {
    const auto segment = segments.open(seal);
    const auto directory = self.directory.current();
    if (ledger_digest(*segment) != seal.ledger) throw BadInput("their credits are not the seal's");
    for (const auto& [id, its] : *segment) {
      const Ticket ticket = its.ticket();
      for (const Envelope& record : its.records) check_record(record, &ticket, *directory);
      const auto held = [&](Transaction& at) {
        return sealed_files::held_by(at, id, its.result_files());
      };
      auto files = held(tx);
      // It may have been archived or removed since this audit's snapshot.
      if (!blobs.has_all(files)) files = database.read_blocking(held);
      for (const FileRef& file : files)
        audit_file(tx, blobs, file, fmt::format("ticket {}", id), report);
    }
  } catch (const BadInput& fault) {
    report.add_problem(fmt::format("{}: {}", owner, fault.what()));
  } catch (const HttpError& failure) {
    report.add_problem(failure.what());
  }
}

void Auditor::audit_records(Transaction& tx, AuditReport& report) const {
  Cursor last;
  const std::int64_t pruned = journal_table::count_removed(tx);
  std::int64_t skipped = 0;
  for (auto entries = journal_table::entries_after(tx, 0); !entries.empty();
       entries = journal_table::entries_after(tx, last.position)) {
    for (const journal_table::Entry& entry : entries) {
      const std::int64_t gap = entry.cursor.position - last.position - 1;
      report.records += 1 + gap;
      skipped += gap;
      try {
        if ((gap == 0 && entry.cursor != journal_table::next_cursor(last, entry.record.hash())) ||
            (gap > 0 && pruned == 0) || entry.hash != entry.record.hash()) {
          throw BadInput("it was changed, or the entry before it is missing");
        }
        audit_record(tx, entry.record, report);
      } catch (const BadInput& fault) {
        report.add_problem(
            fmt::format("journal entry {}: {}", entry.cursor.position, fault.what()));
      }
      last = entry.cursor;
    }
  }
  if (pruned > 0 && skipped != pruned)
    report.add_problem(
        fmt::format("the journal lacks {} entries, but {} have been pruned", skipped, pruned));
  for (auto listed = seals::next_with_files(tx, 0); listed;
       listed = seals::next_with_files(tx, listed->position))
    audit_segment(tx, listed->seal, report);
  for (const std::string& who : find_wrong_totals(tx)) {
    report.add_problem(fmt::format("the totals of {} are not the sum of the ledger", who));
  }
  stats::audit_tallies(tx, report);
}

}  // namespace foldpost
