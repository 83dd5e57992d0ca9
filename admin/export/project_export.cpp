#include "admin/export/project_export.hpp"

#include <set>
#include "admin/export/clone_folder.hpp"
#include "admin/export/selection.hpp"
#include "admin/reports/progress_line.hpp"
#include "admin/reports/reports.hpp"

namespace foldpost {
namespace {

/// With more trajectories than this, looking into every folder would take longer than what is new.
constexpr std::int64_t kMostAlwaysChecked = 10'000;
constexpr auto kLatestFile = ".latest.json";

/// What the folder held after the latest export of the whole project.
struct LatestExport {
  Time listed_at;
  std::int64_t trajectories = 0;
  std::int64_t frames = 0;
  std::int64_t units = 0;
};

std::function<bool(std::int64_t)> gens_in(const std::string& list) {
  if (lower_case(list) == "all") return [](std::int64_t /*gen*/) { return true; };
  std::set<std::int64_t> gens;
  for (const std::string& each : split(list, ", "))
    gens.insert(parse_integer("a gen in --states", each));
  return [gens](std::int64_t gen) { return gens.contains(gen); };
}

void export_clone(CloneFolder& clone, const TrajectoryStatus& trajectory,
                  const ProjectStatus& project, bool counts_only_news, ExportSummary& summary) {
  const CloneProgress found = clone.progress();
  const CloneProgress before = clone.bring_up_to_date();
  if (const auto& retraction = clone.retraction()) summary.retracted.push_back(*retraction);
  const CloneProgress& after = clone.progress();
  const auto frames_in = [&](const CloneProgress& progress) {
    return progress.step / project.settings.frame_steps;
  };
  const CloneProgress& earlier = clone.retraction() ? found : before;
  const CloneProgress& counted = counts_only_news ? earlier : CloneProgress();
  summary.trajectories += (after.gens > 0 ? 1 : 0) - (counted.gens > 0 ? 1 : 0);
  summary.frames += frames_in(after) - frames_in(counted);
  summary.units += after.gens - counted.gens;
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

/// Of the trajectories with news since `earlier`, or else of all that have any.
ExportSummary export_once(const std::string& name, const ExportRequest& request,
                          const std::optional<LatestExport>& earlier, StaffClient& server) {
  // A unit's time is taken a little before it is committed.
  constexpr Duration kOverlap = 1min;
  const auto wanted_states = request.states.transform(gens_in);
  // In this order, so that every trajectory's run is among the project's.
  const auto [trajectories, listed_at] = list_trajectories(
      server, name, request.only, earlier ? earlier->listed_at - kOverlap : Time());
  const ProjectStatus project = server.project(name);
  const LatestExport before = earlier.value_or(LatestExport());
  ExportSummary summary{
      .trajectories = before.trajectories, .frames = before.frames, .units = before.units};
  ProgressLine progress("Exporting trajectories", std::ssize(trajectories));
  for (const TrajectoryStatus& trajectory : trajectories) {
    try {
      CloneFolder clone(request.out, project, trajectory, server);
      export_clone(clone, trajectory, project, earlier.has_value(), summary);
      if (wanted_states) clone.write_states(*wanted_states);
    } catch (const BadInput& problem) {
      summary.problems.emplace_back(problem.what());
    }
    progress.count_one();
  }
  summary.not_started =
      (request.only ? std::ssize(trajectories) : project.trajectories) - summary.trajectories;
  if (request.only || !summary.problems.empty()) return summary;
  server.note_export(name, summary.units);
  os::real_disk().replace(request.out / kLatestFile,
                          encode(LatestExport{.listed_at = listed_at.value_or(Time()),
                                              .trajectories = summary.trajectories,
                                              .frames = summary.frames,
                                              .units = summary.units}));
  return summary;
}

}  // namespace

ExportSummary export_project(const std::string& name, const ExportRequest& request,
                             StaffClient& server) {
  const ProjectStatus project = server.project(name);
  const os::Descriptor lock = claim_export_folder(request.out, project);
  auto earlier = os::try_read_json<LatestExport>(request.out / kLatestFile);
  // Its counts hold only until a folder changes.
  os::real_disk().remove(request.out / kLatestFile);
  if (!earlier || earlier->trajectories <= kMostAlwaysChecked ||
      earlier->units > project.units_used || request.only || request.states || request.recheck)
    return export_once(name, request, std::nullopt, server);
  ExportSummary news = export_once(name, request, earlier, server);
  if (news.units >= project.units_used || !news.problems.empty()) return news;
  // The server's clock has gone back, or it has been restored.
  ExportSummary whole = export_once(name, request, std::nullopt, server);
  whole.added.insert_range(whole.added.begin(), news.added);
  whole.retracted.append_range(news.retracted);
  return whole;
}

void print(const ExportSummary& summary) {
  std::int64_t new_frames = 0;
  for (const NewUnits& units : summary.added) new_frames += units.frames;
  fmt::println("Exported {} with {}, {} of them new{}.", count_trajectories(summary.trajectories),
               count_of(summary.frames, "frame"), with_commas(new_frames),
               summary.not_started > 0 ? fmt::format("; {} had no unit back yet",
                                                     count_trajectories(summary.not_started))
                                       : "");
  if (summary.retracted.empty()) return;
  std::int64_t frames = 0;
  for (const Retraction& each : summary.retracted) frames += each.frames;
  fmt::println("RETRACTED: {} of {}, which earlier exports had, failed an audit and are gone.",
               count_of(frames, "frame"), count_trajectories(std::ssize(summary.retracted)));
}

}  // namespace foldpost
