#include "admin/reports.hpp"

#include <fmt/ranges.h>

namespace foldpost {

void print(const ServerStatus& status) {
  fmt::println("{}: {}, version {}, directory version {}", status.name,
               status.role == Role::work ? "work server" : "collector", status.version,
               status.directory_version);
  const auto line = [](std::string_view label, std::optional<std::int64_t> count) {
    if (count) fmt::println("  {:<20}{}", label, with_commas(*count));
  };
  line("records", status.records);
  line("results accepted", status.accepted);
  line("held", status.held);
  line("forwarded", status.forwarded);
  line("tickets out", status.tickets_out);
  line("awaiting verdict", status.awaiting_verdict);
  line("healthy collectors", status.healthy_collectors);
  if (status.recovering > 0) line("still to recover", status.recovering);
  if (status.lost > 0) line("results lost", status.lost);
  if (status.turned_away > 0) line("told to retry", status.turned_away);
  line("MiB free", status.free_bytes.transform([](auto bytes) { return bytes / kMiB; }));
  if (!status.projects.empty()) {
    fmt::println("  {:<20}{}", "projects", fmt::join(status.projects, ", "));
  }
  for (const PeerStatus& peer : status.peers) {
    fmt::println("  peer {} ({}): {}", peer.name, name_of(peer.role),
                 peer.problem.value_or(peer.reachable ? "up" : "not reached yet"));
  }
  for (const std::string& warning : status.warnings) fmt::println("WARNING: {}", warning);
}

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

void print(std::string_view done, const BackupSummary& summary) {
  for (const std::string& hash : summary.damaged)
    fmt::println("Left out the damaged file {}", hash);
  fmt::println("{} {} as of {}: its database and {}, of which {} needed copying ({:.1f} MiB).",
               done, summary.server, describe(summary.made_at), count_of(summary.files, "file"),
               with_commas(summary.files_copied), static_cast<double>(summary.bytes_copied) / kMiB);
}

void print(const AuditReport& report) {
  for (const std::string& problem : report.problems) fmt::println("{}", problem);
  fmt::println(
      "Checked {} and {}: {}.", count_of(report.records, "record"), count_of(report.files, "file"),
      report.problem_count == 0 ? "they agree" : count_of(report.problem_count, "problem"));
}

}  // namespace foldpost
