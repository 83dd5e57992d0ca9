#include "admin/export/project_export.hpp"

#include <set>
#include "admin/export/clone_folder.hpp"
#include "admin/export/progress_line.hpp"
#include "admin/export/selection.hpp"
#include "admin/reports/reports.hpp"

namespace foldpost {
namespace {

std::function<bool(std::int64_t)> gens_in(const std::string& list) {
  if (lower_case(list) == "all") return [](std::int64_t /*gen*/) { return true; };
  std::set<std::int64_t> gens;
  for (const std::string& each : split(list, ", "))
    gens.insert(parse_integer("a gen in --states", each));
  return [gens](std::int64_t gen) { return gens.contains(gen); };
}

void export_clone(CloneFolder& clone, const TrajectoryStatus& trajectory,
                  const ProjectStatus& project, ExportSummary& summary) {
  const CloneProgress before = clone.bring_up_to_date();
  const CloneProgress& after = clone.progress();
  const auto frames_in = [&](const CloneProgress& progress) {
    return progress.step / project.settings.frame_steps;
  };
  ++(after.gens > 0 ? summary.trajectories : summary.not_started);
  summary.frames += frames_in(after);
  if (after.gens > before.gens) {
    summary.added.push_back({.run = trajectory.run,
                             .clone = trajectory.clone,
                             .folder = clone.path(),
                             .first_gen = before.gens,
                             .gens = after.gens - before.gens,
                             .first_frame = frames_in(before),
                             .frames = frames_in(after) - frames_in(before)});
  }
  const fs::path facts = clone.path().parent_path() / "run.json";
  if (after.gens > 0 && (before.gens == 0 || !fs::exists(facts)))
    os::real_disk().replace(facts, encode(project.runs.at(trajectory.run)) + '\n');
}

}  // namespace

ExportSummary export_project(const std::string& name, const ExportRequest& request,
                             StaffClient& server) {
  const auto wanted_states = request.states.transform(gens_in);
  // In this order, so that every trajectory's run is among the project's.
  auto trajectories = server.trajectories(name);
  const ProjectStatus project = server.project(name);
  keep_only(trajectories, request.only);
  const os::Descriptor lock = claim_export_folder(request.out, project);
  ExportSummary summary;
  ProgressLine progress("Exporting", std::ssize(trajectories));
  for (const TrajectoryStatus& trajectory : trajectories) {
    try {
      CloneFolder clone(request.out, project, trajectory, server);
      export_clone(clone, trajectory, project, summary);
      if (wanted_states) clone.write_states(*wanted_states);
    } catch (const BadInput& problem) {
      summary.problems.emplace_back(problem.what());
    }
    progress.count_one();
  }
  return summary;
}

void print(const ExportSummary& summary) {
  std::int64_t new_frames = 0;
  for (const NewUnits& units : summary.added) new_frames += units.frames;
  fmt::println("Exported {} with {}, {} of them new{}.", count_trajectories(summary.trajectories),
               count_of(summary.frames, "frame"), with_commas(new_frames),
               summary.not_started > 0 ? fmt::format("; {} had no unit back yet",
                                                     count_trajectories(summary.not_started))
                                       : "");
}

}  // namespace foldpost
