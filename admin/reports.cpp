#include "admin/reports.hpp"

#include <fmt/ranges.h>

#include <ranges>

#include "common/base/quantities.hpp"
#include "work_server/budgets/wording.hpp"

namespace foldpost {
namespace {

constexpr std::ptrdiff_t kRunsShown = 10;

std::string trajectories(std::int64_t count) {
  return fmt::format("{} {}", with_commas(count), count == 1 ? "trajectory" : "trajectories");
}

void print_placement(const ProjectStatus& project) {
  const ProjectSettings& settings = project.settings;
  std::vector<std::string> terms;
  if (settings.debug.value_or(false)) terms.emplace_back("debug");
  if (settings.beta.value_or(false)) terms.emplace_back("in beta");
  if (!settings.platforms.empty())
    terms.push_back(fmt::format("on {} only", fmt::join(settings.platforms, " or ")));
  if (const auto memory = settings.min_memory_bytes.value_or(0); memory > 0) {
    terms.push_back(fmt::format("needs {} of memory", describe_bytes(memory)));
  }
  if (settings.min_runtime && !settings.unbudgeted.value_or(false)) {
    terms.push_back("minimum runtime " + describe(*settings.min_runtime));
  }
  if (!terms.empty()) fmt::println("  {}", fmt::join(terms, "; "));
  if (!project.step_cost_s) return;
  const Duration evidence = project.step_cost_evidence.value_or(0s);
  fmt::println("  a unit costs {} of the reference GPU, {}",
               describe_work(*project.step_cost_s * static_cast<double>(settings.steps)),
               evidence > 0s ? fmt::format("measured over {} of devices' time", describe(evidence))
                             : "estimated from its atoms");
}

}  // namespace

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

void print(const ProjectStatus& project) {
  const ProjectSettings& settings = project.settings;
  fmt::println("{}: {} of {} done{}", project.name, with_commas(project.steps_done),
               count_of(project.steps_total, "step"), project.complete ? "; complete" : "");
  fmt::println("  {} x {} x {} of {}, a frame every {}", count_of(std::ssize(project.runs), "run"),
               count_of(settings.clones, "clone"), count_of(settings.gens, "gen"),
               count_of(settings.steps, "step"), with_commas(settings.frame_steps));
  fmt::println(
      "  {} a unit; timeout {}, deadline {}; {}", count_of(settings.credit, "point"),
      describe(settings.timeout), describe(settings.deadline),
      settings.unbudgeted.value_or(false) ? "unbudgeted" : "budget group " + settings.budget);
  print_placement(project);
  fmt::println("  {} of {} complete; {} used, {} out", with_commas(project.trajectories_complete),
               trajectories(project.trajectories), count_of(project.units_used, "unit"),
               with_commas(project.units_out));
  if (project.waiting) fmt::println("  waiting: {}", *project.waiting);
  if (project.last_failure) {
    fmt::println("  {} failed or invalid; the latest was {}",
                 count_of(project.units_failed, "unit"), *project.last_failure);
  }
  for (const auto& [number, run] :
       project.runs | std::views::take(kRunsShown) | std::views::enumerate) {
    fmt::println("  run {}: {} ({} in frames), {:.4g} K, starting energy {:.1f} kJ/mol", number,
                 count_of(run.atoms, "atom"), with_commas(run.frame_atoms), run.temperature,
                 run.start_energy);
  }
  if (std::ssize(project.runs) > kRunsShown) fmt::println("  (--json lists every run)");
}

void print(const ExportSummary& summary) {
  fmt::println("Exported {} with {}{}.", trajectories(summary.trajectories),
               count_of(summary.frames, "frame"),
               summary.not_started > 0
                   ? fmt::format("; {} had no unit back yet", trajectories(summary.not_started))
                   : "");
}

void print(const AuditReport& report) {
  for (const std::string& problem : report.problems) fmt::println("{}", problem);
  fmt::println(
      "Checked {} and {}: {}.", count_of(report.records, "record"), count_of(report.files, "file"),
      report.problem_count == 0 ? "they agree" : count_of(report.problem_count, "problem"));
}

}  // namespace foldpost
