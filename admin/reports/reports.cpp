#include "admin/reports/reports.hpp"

#include <fmt/ranges.h>
#include "admin/reports/columns.hpp"

namespace foldpost {

void print(const TicketReport& ticket) {
  fmt::println("Ticket {}: {}", ticket.id, ticket.unit.describe());
  std::multimap<Time, std::string> events{
      {ticket.issued_at,
       fmt::format("{} issued it to {}, team {}", ticket.origin, ticket.name, ticket.team)}};
  for (const Receipt& receipt : ticket.receipts) {
    events.emplace(
        receipt.accepted_at,
        fmt::format("{} gave a receipt for {}{}", receipt.server, count_of(receipt.points, "point"),
                    receipt.no_bonus ? " (no bonus: " + *receipt.no_bonus + ")" : ""));
  }
  for (const Receipt& copy : ticket.copies)
    events.emplace(copy.accepted_at, copy.server + " took a second copy");
  for (const Refusal& refusal : ticket.refusals) {
    events.emplace(refusal.refused_at,
                   fmt::format("{} refused it: {}", refusal.server, refusal.reason));
  }
  for (const Loss& loss : ticket.losses) {
    events.emplace(loss.noticed_at, loss.server + " found that it had lost the files");
  }
  if (const auto& verdict = ticket.verdict) {
    events.emplace(verdict->judged_at,
                   fmt::format("verdict: {}{}", name_of(verdict->outcome),
                               verdict->reason ? ", as " + *verdict->reason : ""));
  }
  for (const auto& [time, event] : events)
    fmt::println("  {}  {}", describe(time), printable(event));
  fmt::println("In the ledger: {}.",
               ticket.points ? count_of(*ticket.points, "point") : "no entry");
}

void print(const ReleaseReply& reply) {
  fmt::println("Released {}. A result that still comes for one is credited.",
               count_of(reply.units, "unit"));
}

void print(const RebuildSummary& summary) {
  fmt::println("Rebuilt {}, with {} and {}.", summary.server, count_of(summary.records, "record"),
               count_of(std::ssize(summary.projects), "project"));
  if (summary.recovering > 0) {
    fmt::println("It has {} still to recover: hosts send their copies once it is running.",
                 count_of(summary.recovering, "ticket"));
  }
  if (summary.missing_files > 0)
    fmt::println("It is still looking for {}.", count_of(summary.missing_files, "file"));
  fmt::println("Next: start it.");
}

void print(std::string_view done, const BackupSummary& summary) {
  for (const std::string& hash : summary.damaged)
    fmt::println("Left out the damaged file {}", hash);
  fmt::println("{} {} as of {}: its database and {}, of which {} needed copying ({:.1f} MiB).",
               done, summary.server, describe(summary.made_at), count_of(summary.files, "file"),
               with_commas(summary.files_copied), static_cast<double>(summary.bytes_copied) / kMiB);
  if (summary.replaces_second_copies.value_or(false))
    fmt::println("Collectors now drop their copies of its results, so keep this backup safe.");
  if (summary.has_new_key.value_or(false)) {
    fmt::println(
        "It has a new key. Next: foldpost network replace-key NET, with its folder or its "
        "card.json");
  }
}

void print(const StaffLog& log) {
  if (log.actions.empty()) fmt::println("Staff have changed nothing here yet.");
  for (const StaffAction& each : log.actions)
    fmt::println("{}  {}: {}", describe(each.at), printable(each.who),
                 printable(each.action, 2000));
}

void print(const StaffList& list) {
  std::vector<Row> rows{{"Name", "Key", "May work on"}};
  for (const StaffEntry& person : list.staff) {
    const std::string reach = person.group ? "the group " + *person.group : "everything";
    rows.push_back({person.name,
                    person.keys.empty() ? "" : person.keys.back().key.hex().substr(0, 16),
                    person.removed() ? "nothing: removed" : reach});
  }
  list.staff.empty() ? fmt::println("There is no staff key yet.") : print_columns(rows, 3);
}

void print(const MaintenanceStatus& status) {
  for (const std::string& caution : status.cautions) fmt::println("WARNING: {}", caution);
  if (!status.drained) {
    fmt::println("{} is in service.", status.server);
  } else if (status.ready) {
    fmt::println("{} is drained, and ready to stop. It is back in service when it starts again.",
                 status.server);
  } else {
    fmt::println("{} is drained, and waits for {}.", status.server,
                 fmt::join(status.waiting_for, ", and for "));
  }
}

void print(const AuditReport& report) {
  for (const std::string& problem : report.problems) fmt::println("{}", problem);
  fmt::println(
      "Checked {} and {}: {}.", count_of(report.records, "record"), count_of(report.files, "file"),
      report.problem_count == 0 ? "they agree" : count_of(report.problem_count, "problem"));
}

}  // namespace foldpost
