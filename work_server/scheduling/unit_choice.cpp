#include "work_server/scheduling/unit_choice.hpp"

#include <ranges>

#include "common/protocol/matching.hpp"
#include "work_server/projects/projects.hpp"

namespace foldpost {
namespace {

ChosenUnit unit_at(const trajectories::Head& head, const ProjectTerms& project, std::int64_t steps,
                   const RunSpec& run) {
  const ProjectSettings& settings = project.settings;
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
                   head.gen == 0 ? std::optional(run.facts.temperature) : std::nullopt,
               .divisible = settings.divisible},
      .inputs = run.inputs,
      .limits = result_limits(settings, run.facts),
      .settings = settings};
  for (FileRef& input : chosen.inputs) {
    if (input.name == file_name::kState) {
      input = {.name = input.name, .sha256 = head.state, .size = head.state_size};
    }
  }
  return chosen;
}

std::optional<std::string> why_too_large(const ChosenUnit& chosen, const WorkRequest& request) {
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

}  // namespace

std::expected<ChosenUnit, Scheduler::NoWork> choose_unit(Transaction& tx,
                                                         SharedScheduler& scheduler,
                                                         const PublicKey& host,
                                                         const WorkRequest& request, bool reissue,
                                                         Time now) {
  auto cached_runs = projects::runs_with_systems(tx, request.cached.value_or(std::vector<Hash>()));
  std::set<ProjectId> passed_over;
  std::optional<std::string> too_large;
  for (;;) {
    ProjectTerms project;
    const auto steps = scheduler.with([&](Scheduler& locked) {
      Device& device = locked.fleet.greet(host, request, now);
      device.wishes.cached.insert_range(cached_runs | std::views::keys);
      device.wishes.passed_over = passed_over;
      return locked.choose(device, now).transform([&](const Scheduler::Choice& choice) {
        project = choice.project->terms;
        return choice.steps;
      });
    });
    if (!steps) {
      return std::unexpected(too_large && !steps.error().has_unbudgeted
                                 ? Scheduler::NoWork{.reason = *std::move(too_large)}
                                 : steps.error());
    }

    auto head = trajectories::next_ready(tx, project.id, reissue);
    // The scheduler hears only at its next count that a debug project has been given up.
    if (project.settings.debug && projects::ready_count(tx, project.id) == 0) head.reset();
    if (const auto runs = cached_runs.find(project.id);
        head && runs != cached_runs.end() && !std::ranges::contains(runs->second, head->run)) {
      head =
          trajectories::next_ready_of_runs(tx, project.id, runs->second, reissue).value_or(*head);
    }
    if (const auto run = head ? projects::run(tx, project.id, head->run) : std::nullopt;
        head && run) {
      ChosenUnit chosen = unit_at(*head, project, *steps, *run);
      too_large = why_too_large(chosen, request);
      if (!too_large) return chosen;
    }
    passed_over.insert(project.id);
  }
}

}  // namespace foldpost
