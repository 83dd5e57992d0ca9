#include "admin/import/run_importer.hpp"

#include <fmt/ranges.h>

#include <ranges>

#include "admin/reports/progress_line.hpp"
#include "common/runner/core.hpp"

namespace foldpost {
namespace {

constexpr double kMaxTemperature = 100'000;
constexpr double kMaxVelocityLimit = 1e9;
constexpr std::size_t kUnusedFilesShown = 10;

void add_clone(ImportedRun& run, const ImportedRun& clone, const fs::path& state,
               const fs::path& first_state) {
  RunFacts& facts = run.spec.facts;
  if (clone.spec.facts.parameters != facts.parameters) {
    throw BadInput(
        "{} and {} set different parameters, but the clones of a run share them: make them two "
        "runs",
        state, first_state);
  }
  facts.state_bytes = std::max(facts.state_bytes, clone.spec.facts.state_bytes);
  if (!clone.spec.facts.constraint_tolerance) facts.constraint_tolerance.reset();
  // Results are held to the range of these.
  facts.other_temperatures.append_range(clone.spec.facts.other_temperatures);
  if (facts.other_temperatures.size() > 2) {
    const auto [coldest, hottest] = std::ranges::minmax(facts.other_temperatures);
    facts.other_temperatures = {coldest, hottest};
  }
  run.spec.clone_states.push_back(require_file(clone.spec.inputs, file_name::kState));
}

void require_parting_clones(const ImportedRun& run, std::int64_t clones, const std::string& label) {
  const std::set starts(std::from_range,
                        run.spec.clone_states | std::views::transform(&FileRef::sha256));
  if (!run.spec.facts.keeps_velocities || run.is_random ||
      std::max<std::int64_t>(std::ssize(starts), 1) == clones_of(run.spec, clones))
    return;
  throw BadInput(
      "nothing in {} is random, so with --keep-velocities its clones would be alike: give each a "
      "state "
      "of its own, or give --clones 1",
      label);
}

}  // namespace

RunImporter::RunImporter(const RunOptions& options, const ProjectSettings& settings, bool minimize)
    : usual_{.frame_atoms = settings.frame_atoms,
             .temperature = options.temperature,
             .max_velocity = options.max_velocity,
             .parameters = options.parameters.transform(parse_enum<ParameterSource>),
             .variables = options.variables.transform(parse_enum<VariableSource>),
             .parameter_values = options.parameter_values(),
             .minimize = options.minimize || minimize,
             .keep_velocities = options.keep_velocities,
             .energy_groups = settings.energy_groups},
      clones_asked_(options.clones) {
  require_between("--temperature", options.temperature.value_or(1), 0.001, kMaxTemperature);
  require_between("--max-velocity", options.max_velocity.value_or(1), 0.001, kMaxVelocityLimit);
}

ImportedRun RunImporter::import_one(ImportJob job) {
  const os::ScratchFolder output(scratch_.path());
  job.folder = output.path();
  const Imported found = import_confined(job);
  for (const std::string& note : found.notes) say_once(note);
  ImportedRun run{.spec = {.facts = found.facts},
                  .is_random = found.is_random,
                  .frame_bytes = found.frame_bytes,
                  .state_bytes = found.state_bytes};
  for (const auto& [name, path] : imported_inputs(job.folder))
    run.spec.inputs.push_back(keep(name, path));
  run.spec.topology = keep(ImportJob::kTopology, job.folder / ImportJob::kTopology);
  return run;
}

ImportedRun RunImporter::import(ImportJob job, const std::string& label, std::int64_t clones) {
  fmt::println(stderr, "Importing {}...", label);
  const ProgressLine progress(job.minimize.value_or(false) ? "Minimizing and trying it"
                                                           : "Trying it");
  ImportedRun run = import_one(std::move(job));
  require_parting_clones(run, clones, label);
  return run;
}

ImportedRun RunImporter::import(const RunFiles& files, ImportJob job, const std::string& label,
                                std::int64_t clones) {
  job.system = files.system;
  job.integrator = files.integrator;
  job.topology = files.topology;
  job.state = files.states.front();
  if (!files.has_clone_folders) return import(job, label, clones);
  const auto count = std::ssize(files.states);
  require_between("the number of CLONE folders", count, 1, kMaxCloneStates);
  if (const auto asked = clones_asked_.value_or(count); asked != count) {
    throw BadInput("{} has {}, but clones is {}: leave that out, or have a folder for each clone",
                   label, count_of(count, "CLONE folder"), asked);
  }
  ImportedRun run = import(job, label, 1);
  run.spec.clone_states.push_back(require_file(run.spec.inputs, file_name::kState));
  // Reading and packing the system again would take most of the time.
  job.like = EarlierRun{.name = label, .facts = run.spec.facts};
  for (const FileRef& file : run.spec.files()) job.like->files[file.name] = path_of(file);
  job.system.reset();
  job.topology.reset();
  job.temperature = run.spec.facts.temperature;
  ProgressLine progress("Trying its clones' states", count - 1);
  for (const fs::path& state : files.states | std::views::drop(1)) {
    job.state = state;
    add_clone(run, import_one(job), state, files.states.front());
    progress.count_one();
  }
  require_parting_clones(run, clones, label);
  return run;
}

fs::path RunImporter::fetch(const FileRef& file, StaffClient& server) {
  if (!fs::exists(path_of(file))) server.download(file, path_of(file));
  return path_of(file);
}

EarlierRun RunImporter::earlier_run(std::int64_t number, const RunSpec& run, StaffClient& server) {
  EarlierRun earlier{.name = fmt::format("run {}", number), .facts = run.facts};
  for (const FileRef& file : run.files()) {
    if (file.name != file_name::kState) earlier.files[file.name] = fetch(file, server);
  }
  return earlier;
}

FileRef RunImporter::keep(const std::string& name, const fs::path& path) {
  const os::ReadableFile contents(path);
  FileRef file{.name = name, .sha256 = sha256_of_file(contents), .size = contents.size()};
  // One that is here already is on its way, or has come from the server.
  if (fs::exists(path_of(file))) return file;
  fs::rename(path, path_of(file));
  return to_upload_[file.sha256] = file;
}

FileRef RunImporter::keep_bytes(const std::string& name, std::string_view bytes) {
  const os::ScratchFolder output(scratch_.path());
  os::real_disk().open(output.path() / name, os::Readers::anyone)->append(bytes);
  return keep(name, output.path() / name);
}

void RunImporter::upload_to(StaffClient& server) const {
  ProgressLine progress("Uploading files", std::ssize(to_upload_));
  for (const FileRef& file : std::views::values(to_upload_)) {
    server.upload(path_of(file), file);
    progress.count_one();
  }
}

void RunImporter::say_once(const std::string& note) {
  if (said_.insert(note).second) fmt::println(stderr, "{}", note);
}

std::vector<RunFiles> runs_in(const fs::path& path, const ProjectOptions& given, FolderUse use) {
  auto [runs, unused] = read_project_folder(path, use);
  if (!unused.empty()) {
    const auto name_of_file = [&](const fs::path& file) {
      return printable(fs::proximate(file, path).native());
    };
    fmt::println(stderr, "No run uses {}{}.",
                 fmt::join(unused | std::views::take(kUnusedFilesShown) |
                               std::views::transform(name_of_file),
                           ", "),
                 unused.size() > kUnusedFilesShown ? " and more" : "");
  }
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

void add_parameters_of_run(ImportJob& job, const ProjectOptions& given, std::int64_t run) {
  const auto section = given.parameter_values.find(run);
  if (section == given.parameter_values.end()) return;
  for (const auto& [name, value] : section->second) {
    if (job.parameter_values.emplace(name, value).second) continue;
    throw BadInput("both --set and [run.{}] of project.toml set {}: remove one", run,
                   printable(name, 80));
  }
}

}  // namespace foldpost
