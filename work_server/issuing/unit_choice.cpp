#include "work_server/issuing/unit_choice.hpp"

#include <ranges>

#include "common/budgets/fair_credit.hpp"
#include "common/protocol/matching.hpp"
#include "work_server/projects/projects.hpp"

namespace foldpost {
namespace {

/// For a host whose caps leave too little room: all writers wait while it is served.
constexpr std::size_t kMaxProjectsTried = 32;

ChosenUnit unit_at(const trajectories::Head& head, const ProjectTerms& project, std::int64_t steps,
                   const RunSpec& run) {
  const ProjectSettings& settings = project.settings;
  const bool draws_velocities =
      head.redraws_velocities || (head.gen == 0 && !run.facts.keeps_velocities.value_or(false));
  ChosenUnit chosen{
      .unit = {.project = project.id,
               .project_name = settings.name,
               .run = head.run,
               .clone = head.clone,
               .gen = head.gen,
               .first_step = head.step,
               .steps = std::min(steps, head.last_step - head.step),
               .frame_steps = settings.frame_steps,
               .checkpoint_steps = settings.checkpoint_steps,
               .precision = settings.precision,
               .draw_velocities_at =
                   draws_velocities ? std::optional(run.facts.temperature) : std::nullopt,
               .divisible = settings.divisible,
               .disable_pme_stream = settings.disable_pme_stream,
               .force_groups = run.facts.force_groups,
               .debug = settings.debug},
      .inputs = run.inputs,
      .topology = run.topology,
      .limits = result_limits(settings, run.facts),
      .settings = settings,
      .cost = project.cost};
  if (!run.facts.series.empty()) chosen.unit.series_steps = settings.series_steps;
  if (!run.facts.globals.empty()) {
    chosen.unit.globals_steps = settings.globals_steps.value_or(settings.frame_steps);
  }
  for (FileRef& input : chosen.inputs) {
    if (input.name == file_name::kState) {
      input = {.name = input.name, .sha256 = head.state, .size = head.state_size};
    }
  }
  return chosen;
}

/// Shortens it to end within `time`, or says why it cannot. `speed` is the device's, if known.
std::optional<std::string> fit_into(Duration time, std::optional<double> speed,
                                    ChosenUnit& chosen) {
  constexpr double kMargin = 0.9;
  const std::int64_t atoms = chosen.limits.costed_atoms();
  const double step_s = speed ? chosen.cost.of_step(atoms) / *speed
                              : chosen.cost.factor * usual_step_time(atoms, chosen.processor);
  const double fitting = kMargin * to_seconds(time) / step_s;
  if (fitting >= static_cast<double>(chosen.unit.steps)) return std::nullopt;
  if (fitting < 1 || !chosen.unit.divisible || chosen.unit.debug.value_or(false))
    return fmt::format("its next unit must be whole, and would not end within {}", describe(time));
  chosen.unit.steps = static_cast<std::int64_t>(fitting);
  return std::nullopt;
}

std::optional<std::string> why_unfit(const ChosenUnit& chosen, const WorkRequest& request) {
  UnitNeeds needs = unit_needs(total_size(chosen.inputs), chosen.limits);
  if (request.cached) {
    auto lacking = chosen.inputs;
    std::erase_if(lacking, [&](const FileRef& input) {
      return std::ranges::contains(*request.cached, input.sha256);
    });
    needs.transfer_bytes = unit_needs(total_size(lacking), chosen.limits).transfer_bytes;
  }
  return why_too_large(needs, request);
}

std::optional<Shortlists::Next> next_of(
    Transaction& tx, Shortlists& shortlists, const ProjectTerms& project,
    const std::map<ProjectId, std::vector<std::int64_t>>& cached_runs, bool reissue) {
  // The scheduler hears only at its next count that a debug project has been given up.
  if (project.settings.debug && projects::ready_count(tx, project.id) == 0) return std::nullopt;
  auto next = shortlists.next(tx, project.id, reissue);
  const auto runs = cached_runs.find(project.id);
  if (!next || runs == cached_runs.end() || std::ranges::contains(runs->second, next->head.run))
    return next;
  const auto head = trajectories::next_ready_of_runs(tx, project.id, runs->second, reissue);
  const auto run = head ? projects::run(tx, project.id, head->run) : std::nullopt;
  return head && run ? Shortlists::Next{.head = *head, .run = *run} : next;
}

}  // namespace

std::expected<ChosenUnit, Scheduler::NoWork> choose_unit(
    Transaction& tx, SharedScheduler& scheduler, const PublicKey& host, const WorkRequest& request,
    std::set<ProjectId> passed_over, bool reissue, Time now) {
  auto cached_runs = projects::runs_with_systems(tx, request.cached.value_or(std::vector<Hash>()));
  const std::size_t most_passed_over = passed_over.size() + kMaxProjectsTried;
  std::optional<std::string> unfit;
  for (;;) {
    ProjectTerms project;
    Processor processor = Processor::gpu;
    std::optional<double> speed;
    const auto steps = scheduler.with([&](Scheduler& locked) {
      Device& device = locked.fleet.greet(host, request, now);
      processor = processor_of(device.record);
      speed = device.speed();
      device.wishes.cached.insert_range(cached_runs | std::views::keys);
      device.wishes.passed_over = passed_over;
      return locked.choose(device, now).transform([&](const Scheduler::Choice& choice) {
        project = choice.project->terms;
        return choice.steps;
      });
    });
    if (!steps) {
      return std::unexpected(unfit && !steps.error().has_unbudgeted
                                 ? Scheduler::NoWork{.reason = *std::move(unfit)}
                                 : steps.error());
    }

    if (const auto next = next_of(tx, scheduler.shortlists(), project, cached_runs, reissue)) {
      ChosenUnit chosen = unit_at(next->head, project, *steps, next->run);
      chosen.processor = processor;
      unfit = why_unfit(chosen, request);
      if (!unfit && request.max_time) unfit = fit_into(*request.max_time, speed, chosen);
      if (!unfit) return chosen;
    }
    passed_over.insert(project.id);
    if (unfit && passed_over.size() >= most_passed_over)
      return std::unexpected(Scheduler::NoWork{.reason = *std::move(unfit)});
  }
}

}  // namespace foldpost
