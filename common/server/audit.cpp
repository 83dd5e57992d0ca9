#include "common/server/audit.hpp"

#include "common/protocol/trust.hpp"
#include "common/server/intake/result_queue.hpp"
#include "common/server/journal/ledger_tables.hpp"
#include "common/server/stats/tally_audit.hpp"
#include "common/server/storage/file_owners.hpp"

namespace foldpost {
namespace {

void audit_own_receipt(Transaction& tx, Node& node, const TicketHistory& history,
                       const Receipt& receipt, AuditReport& report) {
  const auto is_held = [&](Transaction& at) {
    return result_queue::held_manifest(at, receipt.ticket) == receipt.manifest;
  };
  if (!is_held(tx)) {
    const bool handed_on =
        node.folder.settings.role == Role::collect && history.judged_manifest().has_value();
    if (handed_on || history.lost_by(node.name())) return;
    throw BadInput("this server signed a receipt for ticket {}, but does not hold its result",
                   receipt.ticket);
  }
  auto files = Journal::get(tx, receipt.manifest).peek<Manifest>().files;
  const auto leave_out_archived = [&](Transaction& at) {
    const auto archived = result_queue::archived_files(at, receipt.ticket);
    std::erase_if(files,
                  [&](const FileRef& file) { return std::ranges::contains(archived, file.name); });
  };
  leave_out_archived(tx);
  // It may have been archived, or its retention ended, since this audit's snapshot.
  if (!node.blobs.has_all(files)) {
    if (!node.database.read_here(is_held)) return;
    node.database.read_here(leave_out_archived);
  }
  for (const FileRef& file : files) {
    audit_file(tx, node.blobs, file, fmt::format("ticket {}", receipt.ticket), report);
  }
}

void audit_record(Transaction& tx, Node& node, const Envelope& record, AuditReport& report) {
  const auto id = ticket_of(record);
  const TicketHistory history = id ? Journal::history(tx, *id) : TicketHistory{};
  check_record(record, history.ticket ? &history.ticket->record : nullptr,
               *node.directory.current());
  if (id && record.holds<Ticket>() && ledger_entry(tx, *id) != settle(history)) {
    report.add_problem(fmt::format("ticket {}: its ledger entry is not what its records say", *id));
  }
  if (!record.holds<Receipt>()) return;
  const auto receipt = record.peek<Receipt>();
  if (receipt.server == node.name()) audit_own_receipt(tx, node, history, receipt, report);
}

}  // namespace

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

void audit_records(Transaction& tx, Node& node, AuditReport& report) {
  Cursor last;
  for (auto entries = Journal::entries_after(tx, 0); !entries.empty();
       entries = Journal::entries_after(tx, last.position)) {
    for (const Journal::Entry& entry : entries) {
      ++report.records;
      try {
        if (entry.cursor != Journal::next_cursor(last, entry.record.hash()) ||
            entry.hash != entry.record.hash()) {
          throw BadInput("it was changed, or the entry before it is missing");
        }
        audit_record(tx, node, entry.record, report);
      } catch (const BadInput& fault) {
        report.add_problem(
            fmt::format("journal entry {}: {}", entry.cursor.position, fault.what()));
      }
      last = entry.cursor;
    }
  }
  for (const std::string& who : find_wrong_totals(tx)) {
    report.add_problem(fmt::format("the totals of {} are not the sum of the ledger", who));
  }
  stats::audit_tallies(tx, report);
}

}  // namespace foldpost
