#include "admin/project_add.hpp"

#include <fmt/ranges.h>

#include "admin/core_options.hpp"
#include "admin/project_folder.hpp"
#include "common/runner/core.hpp"

namespace foldpost {
namespace {

constexpr std::int64_t kUsualFramesInUnit = 10;
constexpr std::int64_t kUsualDebugSteps = 5000;
constexpr std::int64_t kUsualDebugCredit = 10;
constexpr double kMaxTemperature = 100'000;
constexpr double kMaxVelocityLimit = 1e9;

CoreOptions options_of(const std::vector<RunFiles>& runs) {
  const auto read = [](const RunFiles& run) {
    return run.core_options.transform(read_core_options).value_or(CoreOptions{});
  };
  CoreOptions options = read(runs.front());
  for (const RunFiles& run : runs) {
    if (run.core_options != runs.front().core_options && read(run) != options) {
      throw BadInput(
          "the runs of a project share one core.xml, but the options for {} differ from "
          "those for {}: make them alike, or add two projects",
          run.state, runs.front().state);
    }
  }
  if (!options.ignored.empty()) {
    fmt::println(stderr, "Ignoring these options of core.xml: {}.",
                 fmt::join(options.ignored, ", "));
  }
  return options;
}

ProjectSettings settings_of(const ProjectRequest& request, CoreOptions options) {
  ProjectSettings settings = request.settings;
  request.placement.apply_to(settings);
  if (request.debug) {
    settings.debug = true;
    settings.timeout = kUsualDebugTimeout;
    settings.credit = kUsualDebugCredit;
    // core.xml gives the lengths for the real thing.
    options.steps = kUsualDebugSteps;
    options.frame_steps.reset();
  }
  settings.credit = request.credit.value_or(settings.credit);
  settings.steps = request.steps.value_or(options.steps.value_or(settings.steps));
  const std::int64_t usual_frame_steps = settings.steps % kUsualFramesInUnit == 0
                                             ? settings.steps / kUsualFramesInUnit
                                             : settings.steps;
  settings.frame_steps =
      request.frame_steps.value_or(options.frame_steps.value_or(usual_frame_steps));
  if (!settings.checkpoint_steps) {
    settings.checkpoint_steps = options.checkpoint_steps(settings.steps);
  }
  settings.precision = request.precision.value_or(options.precision.value_or(settings.precision));
  settings.divisible = !request.indivisible;
  // Given one of the two, the other makes room for it.
  settings.timeout = request.timeout.value_or(
      std::min(settings.timeout, request.deadline.value_or(settings.timeout)));
  settings.deadline = request.deadline.value_or(std::max(settings.deadline, settings.timeout));
  check_settings(settings);
  if (settings.frame_steps > settings.trajectory_steps()) {
    fmt::println(stderr, "There will be no frames: they fall every {}, and a trajectory has {}.",
                 count_of(settings.frame_steps, "step"), with_commas(settings.trajectory_steps()));
  }
  return settings;
}

/// Imported files, kept once each however many runs share them.
class Staging {
 public:
  RunSpec import(ImportJob job) {
    const os::ScratchFolder output(scratch_.path());
    job.folder = output.path();
    RunSpec run{.facts = run_core(job)};
    for (const auto& [name, path] : imported_inputs(job.folder)) {
      run.inputs.push_back(keep(name, path));
    }
    run.topology = keep(ImportJob::kTopology, job.folder / ImportJob::kTopology);
    return run;
  }

  void upload_to(StaffClient& server) const {
    for (const auto& [hash, file] : files_) server.upload(scratch_.path() / hash.hex(), file);
  }

 private:
  FileRef keep(const std::string& name, const fs::path& path) {
    const os::ReadableFile contents(path);
    const FileRef file{.name = name, .sha256 = sha256_of_file(contents), .size = contents.size()};
    fs::rename(path, scratch_.path() / file.sha256.hex());
    return files_[file.sha256] = file;
  }

  os::ScratchFolder scratch_;
  std::map<Hash, FileRef> files_;
};

}  // namespace

ProjectStatus add_project(const ProjectRequest& request, StaffClient& server) {
  server.require_projects();
  const auto runs = find_runs(request.path);
  const CoreOptions options = options_of(runs);
  ProjectSpec project{.settings = settings_of(request, options)};
  require_between("runs times clones", std::ssize(runs) * project.settings.clones, 1,
                  kMaxTrajectories);
  require_between("--temperature", request.temperature.value_or(1), 0.001, kMaxTemperature);
  require_between("--max-velocity", request.max_velocity.value_or(1), 0.001, kMaxVelocityLimit);
  const auto parameters = request.parameters.transform(parse_enum<ParameterSource>);
  // Before the import, which can take long.
  if (std::ranges::contains(server.status().projects, project.settings.name)) {
    throw BadInput("the server has a project named {} already: choose another name",
                   project.settings.name);
  }

  if (!std::ranges::all_of(runs, [](const RunFiles& run) { return run.topology.has_value(); })) {
    fmt::println(stderr,
                 "With no topology.pdb, the export's elements are guessed from masses, and its "
                 "residues are arbitrary.");
  }
  Staging staging;
  for (const RunFiles& files : runs) {
    fmt::println(stderr, "Importing run {} ({} of {})...", project.runs.size(),
                 project.runs.size() + 1, runs.size());
    project.runs.push_back(staging.import(
        {.system = files.system,
         .integrator = files.integrator,
         .state = files.state,
         .topology = files.topology,
         .frame_atoms = request.frame_atoms.value_or(options.frame_atoms.value_or("all")),
         .temperature = request.temperature,
         .max_velocity = request.max_velocity,
         .parameters = parameters}));
  }
  check_project(project);
  staging.upload_to(server);
  return server.add_project(project);
}

}  // namespace foldpost
