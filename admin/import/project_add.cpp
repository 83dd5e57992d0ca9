#include "admin/import/project_add.hpp"

#include <fmt/ranges.h>
#include <ranges>

#include "admin/import/core_options.hpp"
#include "admin/import/project_folder.hpp"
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

/// core.xml's, unless --steps has made the trajectory too short to reach it.
std::int64_t frame_steps_of(const ProjectOptions& given, const CoreOptions& core,
                            const ProjectSettings& settings) {
  const std::int64_t usual = settings.steps % kUsualFramesInUnit == 0
                                 ? settings.steps / kUsualFramesInUnit
                                 : settings.steps;
  if (given.frame_steps) return *given.frame_steps;
  if (!given.steps || core.frame_steps <= settings.trajectory_steps())
    return core.frame_steps.value_or(usual);
  fmt::println(stderr, "Taking a frame every {}: core.xml's xtcFreq is longer than a trajectory.",
               count_of(usual, "step"));
  return usual;
}

ProjectSettings settings_of(const ProjectOptions& given, CoreOptions core) {
  if (!given.name)
    throw BadInput("the project needs a name: give --name, or set name in project.toml");
  ProjectSettings settings{
      .name = *given.name, .description = given.description, .cause = given.cause};
  given.placement.change().apply_to(settings);
  if (given.debug) {
    settings.debug = true;
    settings.timeout = kUsualDebugTimeout;
    settings.credit = kUsualDebugCredit;
    // core.xml gives the lengths for the real thing.
    core.steps = kUsualDebugSteps;
    core.frame_steps.reset();
  }
  settings.clones = given.runs.clones.value_or(settings.clones);
  settings.gens = given.runs.gens.value_or(settings.gens);
  settings.steps = given.steps.value_or(core.steps.value_or(settings.steps));
  require_between("gens", settings.gens, 1, kMaxGens);
  settings.frame_steps = frame_steps_of(given, core, settings);
  settings.frame_atoms = given.runs.frame_atoms.value_or(core.frame_atoms.value_or("all"));
  settings.globals_steps = given.globals_steps ? given.globals_steps : core.globals_steps;
  settings.checkpoint_steps =
      given.checkpoint_steps ? given.checkpoint_steps : core.checkpoint_steps(settings.steps);
  settings.precision = given.precision.value_or(core.precision.value_or(settings.precision));
  if (core.disable_pme_stream) settings.disable_pme_stream = true;
  settings.divisible = !given.indivisible;
  settings.credit = given.credit.value_or(settings.credit);
  settings.bonus_k = given.bonus_k.value_or(settings.bonus_k);
  settings.bonus_cap = given.bonus_cap.value_or(settings.bonus_cap);
  // Given one of the two, the other makes room for it.
  settings.timeout =
      given.timeout.value_or(std::min(settings.timeout, given.deadline.value_or(settings.timeout)));
  settings.deadline = given.deadline.value_or(std::max(settings.deadline, settings.timeout));
  check_settings(settings);
  if (settings.frame_steps > settings.trajectory_steps()) {
    fmt::println(stderr, "There will be no frames: they fall every {}, and a trajectory has {}.",
                 count_of(settings.frame_steps, "step"), with_commas(settings.trajectory_steps()));
  }
  return settings;
}

/// With no RUN folders, each section [run.N] makes a run of the same files.
std::vector<RunFiles> runs_in(const fs::path& path, const ProjectOptions& given) {
  std::vector<RunFiles> runs = find_runs(path);
  const auto& sections = given.parameter_values;
  if (sections.empty()) return runs;
  require_between("the number of runs", std::ssize(sections), 1, kMaxRuns);
  if (runs.size() == 1) runs.resize(sections.size(), runs.front());
  for (const std::int64_t run : std::views::keys(sections)) {
    if (run >= 0 && run < std::ssize(runs)) continue;
    throw BadInput("{} has [run.{}], but the runs are 0 to {}: number them from 0, with no gap",
                   path / "project.toml", run, runs.size() - 1);
  }
  return runs;
}

/// Imported files, kept once each however many runs share them.
class Staging {
 public:
  RunSpec import(ImportJob job) {
    const os::ScratchFolder output(scratch_.path());
    job.folder = output.path();
    RunSpec run{.facts = import_confined(job)};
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

std::vector<RunSpec> import_runs(const std::vector<RunFiles>& runs, const ProjectOptions& given,
                                 const std::string& frame_atoms, Staging& staging) {
  const RunOptions& options = given.runs;
  require_between("--temperature", options.temperature.value_or(1), 0.001, kMaxTemperature);
  require_between("--max-velocity", options.max_velocity.value_or(1), 0.001, kMaxVelocityLimit);
  const auto parameters = options.parameters.transform(parse_enum<ParameterSource>);
  if (!std::ranges::all_of(runs, [](const RunFiles& run) { return run.topology.has_value(); })) {
    fmt::println(stderr,
                 "With no topology.pdb, the export's elements are guessed from masses, and its "
                 "residues are arbitrary.");
  }
  auto values = given.parameter_values;
  std::vector<RunSpec> imported;
  for (const RunFiles& files : runs) {
    fmt::println(stderr, "Importing run {} ({} of {})...", imported.size(), imported.size() + 1,
                 runs.size());
    imported.push_back(staging.import({.system = files.system,
                                       .integrator = files.integrator,
                                       .state = files.state,
                                       .topology = files.topology,
                                       .frame_atoms = frame_atoms,
                                       .temperature = options.temperature,
                                       .max_velocity = options.max_velocity,
                                       .parameters = parameters,
                                       .parameter_values = values[std::ssize(imported)]}));
  }
  return imported;
}

}  // namespace

ProjectStatus add_project(const fs::path& path, const ProjectOptions& options,
                          StaffClient& server) {
  server.require_projects();
  const auto runs = runs_in(path, options);
  ProjectSpec project{.settings = settings_of(options, options_of(runs))};
  ProjectSettings& settings = project.settings;
  if (!options.placement.change().budget)
    settings.budget = server.group().value_or(settings.budget);
  require_between("runs times clones", std::ssize(runs) * settings.clones, 1, kMaxTrajectories);
  // Before the import, which can take long.
  if (std::ranges::contains(server.status().projects, settings.name)) {
    throw BadInput("the server has a project named {} already: choose another name", settings.name);
  }
  Staging staging;
  project.runs = import_runs(runs, options, settings.frame_atoms.value_or("all"), staging);
  if (settings.globals_steps && std::ranges::all_of(project.runs, [](const RunSpec& run) {
        return run.facts.globals.empty();
      })) {
    fmt::println(stderr,
                 "There will be no globals.csv: only a custom integrator has global variables.");
    settings.globals_steps.reset();
  }
  check_project(project);
  staging.upload_to(server);
  return server.add_project(project);
}

ProjectStatus add_runs(const std::string& project, const fs::path& path,
                       const ProjectOptions& options, StaffClient& server) {
  const ProjectSettings settings = server.project(project).settings;
  const auto runs = runs_in(path, options);
  const auto frame_atoms =
      options.runs.frame_atoms.or_else([&] { return settings.frame_atoms; }).or_else([&] {
        return options_of(runs).frame_atoms;
      });
  Staging staging;
  const RunAddition addition{
      .runs = import_runs(runs, options, frame_atoms.value_or("all"), staging),
      .clones = options.runs.clones,
      .gens = options.runs.gens};
  for (const RunSpec& run : addition.runs) check_run(settings, run);
  staging.upload_to(server);
  return server.add_runs(project, addition);
}

}  // namespace foldpost
