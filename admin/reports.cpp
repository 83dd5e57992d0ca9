#include "admin/reports.hpp"

#include <fmt/ranges.h>

#include <ranges>

namespace foldpost {
namespace {

constexpr std::ptrdiff_t kRunsShown = 10;

std::string trajectories(std::int64_t count) {
  return fmt::format("{} {}", with_commas(count), count == 1 ? "trajectory" : "trajectories");
}

}  // namespace

void print(const ServerStatus& status) {
  fmt::println("{}: {}, version {}, directory version {}", status.name,
               status.role == Role::work ? "work server" : "collector", status.version,
               status.directory_version);
  const auto line = [](std::string_view label, std::optional<std::int64_t> count) {
    if (count) fmt::println("  {:<18}{}", label, with_commas(*count));
  };
  line("records", status.records);
  line("results accepted", status.accepted);
  line("held", status.held);
  line("forwarded", status.forwarded);
  line("tickets out", status.tickets_out);
  line("awaiting verdict", status.awaiting_verdict);
  if (!status.projects.empty()) {
    fmt::println("  {:<18}{}", "projects", fmt::join(status.projects, ", "));
  }
  for (const PeerStatus& peer : status.peers) {
    fmt::println("  peer {} ({}): {}", peer.name, name_of(peer.role),
                 peer.reachable ? "up" : peer.problem.value_or("not reached yet"));
  }
}

void print(const ProjectStatus& project) {
  const ProjectSettings& settings = project.settings;
  fmt::println("{}: {} of {} done{}", project.name, with_commas(project.steps_done),
               count_of(project.steps_total, "step"), project.complete ? "; complete" : "");
  fmt::println("  {} x {} x {} of {}, a frame every {}", count_of(std::ssize(project.runs), "run"),
               count_of(settings.clones, "clone"), count_of(settings.gens, "gen"),
               count_of(settings.steps, "step"), with_commas(settings.frame_steps));
  fmt::println("  {} a unit; timeout {}, deadline {}; budget group {}",
               count_of(settings.credit, "point"), describe(settings.timeout),
               describe(settings.deadline), settings.budget);
  fmt::println("  {} of {} complete; {} used, {} out", with_commas(project.trajectories_complete),
               trajectories(project.trajectories), count_of(project.units_used, "unit"),
               with_commas(project.units_out));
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
