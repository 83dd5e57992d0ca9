#include "admin/import/more_runs.hpp"

#include <ranges>

#include "admin/export/selection.hpp"
#include "admin/import/project_settings.hpp"
#include "admin/import/run_states.hpp"
#include "admin/reports/progress_line.hpp"
#include "common/xml/xml_file.hpp"

namespace foldpost {
namespace {

std::int64_t atoms_in_state(const fs::path& state) {
  return std::ranges::distance(
      read_xml(state, kMaxInputBytes).document_element().child("Positions").children());
}

class MoreRuns {
 public:
  /// `frame_atoms` is the selection, if it is not the project's.
  MoreRuns(ProjectStatus project, const RunOptions& options,
           const std::optional<std::string>& frame_atoms, bool minimize, StaffClient& server)
      : project_(std::move(project)),
        server_(server),
        frame_atoms_(frame_atoms != project_.settings.frame_atoms ? frame_atoms : std::nullopt),
        addition_{.clones = options.clones, .gens = options.gens},
        importer_(options, project_.settings, minimize) {}

  void add_folder(const std::vector<RunFiles>& runs, const ProjectOptions& options,
                  std::optional<std::int64_t> like) {
    if (like) require_between("--like", *like, 0, std::ssize(project_.runs) - 1);
    for (const auto& [place, files] : std::views::enumerate(runs)) {
      const auto number = like ? like : run_like(files);
      ImportJob job = number ? job_like(*number) : new_job();
      add_parameters_of_run(job, options, place);
      add(importer_.import(files, std::move(job), label(files.states.front().native()), clones()));
    }
  }

  void add_unit_end(const std::string& text) {
    const auto place = parse_place(text, "RUN/CLONE/GEN", 3, 3);
    const auto units = server_.trajectory(project_.name, place[0], place[1], place[2]).units;
    if (units.empty()) {
      throw BadInput(
          "no unit has come back for {} (run/clone/gen, each from 0): 'foldpost project "
          "trajectories' shows how far each has got",
          text);
    }
    const UsedUnit& unit = units.front();
    add_branch(job_like(place[0]),
               fmt::format("the state of {}/{}/{}", place[0], place[1], place[2]), unit,
               {.run = place[0], .clone = place[1], .step = unit.first_step + unit.manifest.steps});
  }

  void add_frame(const std::string& text) {
    const auto place = parse_place(text, "RUN/CLONE/FRAME", 3, 3);
    const std::string name = fmt::format("frame {} of {}/{}", place[2], place[0], place[1]);
    const auto [run, units, failures] = server_.trajectory(project_.name, place[0], place[1]);
    if (run.facts.frame_atoms != run.facts.atoms)
      throw BadInput("{} has only some of the atoms: branch from the end of a unit, with --from",
                     name);
    const std::int64_t every = project_.settings.frame_steps;
    const auto unit = std::ranges::find_if(units, [&](const UsedUnit& each) {
      return (each.first_step + each.manifest.steps) / every > place[2];
    });
    if (unit == units.end()) throw BadInput("{} has not come back: frames count from 0", name);
    if (std::ranges::contains(unit->archived, file_name::kFrames))
      throw BadInput(
          "{} has been archived: make a state of it from the export, and give add-runs its folder",
          name);
    ImportJob job = job_like(place[0]);
    job.frame = {
        .frames = importer_.fetch(require_file(unit->manifest.files, file_name::kFrames), server_),
        .place = place[2] - (unit->first_step / every)};
    add_branch(
        std::move(job), name, *unit,
        {.run = place[0], .clone = place[1], .step = (place[2] + 1) * every, .frame = place[2]});
  }

  ProjectStatus send() {
    importer_.upload_to(server_);
    const ProgressLine progress("Making their trajectories");
    return server_.add_runs(project_.name, addition_);
  }

 private:
  [[nodiscard]] std::int64_t clones() const {
    return addition_.clones.value_or(project_.settings.clones);
  }
  [[nodiscard]] std::string label(const std::string& start) const {
    return fmt::format("run {}, from {}", project_.runs.size() + addition_.runs.size(),
                       printable(start));
  }

  /// Of those with as many atoms. Where it is to give the system, they must all be alike.
  [[nodiscard]] std::optional<std::int64_t> run_like(const RunFiles& files) const {
    if (files.system && files.topology) return std::nullopt;
    const fs::path& state = files.states.front();
    const std::int64_t atoms = atoms_in_state(state);
    const auto first = std::ranges::find(project_.runs, atoms, &RunFacts::atoms);
    if (first == project_.runs.end())
      return files.system ? std::nullopt : std::optional<std::int64_t>(0);
    const auto differs = [&](const RunFacts& run) {
      return run.atoms == atoms &&
             (run.forces_hash != first->forces_hash || run.parameters != first->parameters ||
              run.thermostat != first->thermostat);
    };
    if (!files.system && std::ranges::any_of(project_.runs, differs))
      throw BadInput("{} could be of several runs of {}: say which, with --like RUN", state,
                     project_.name);
    return first - project_.runs.begin();
  }

  [[nodiscard]] ImportJob new_job() const {
    ImportJob job = importer_.new_job();
    if (frame_atoms_) job.frame_atoms = frame_atoms_;
    return job;
  }

  ImportJob job_like(std::int64_t run) {
    if (!earlier_.contains(run))
      earlier_[run] = importer_.earlier_run(
          run, server_.trajectory(project_.name, run, 0, kMaxGens).run, server_);
    ImportJob job = new_job();
    job.like = earlier_[run];
    job.like->has_same_selection = !frame_atoms_;
    return job;
  }

  void add_branch(ImportJob job, const std::string& name, const UsedUnit& unit, Parent parent) {
    if (std::ranges::contains(unit.archived, file_name::kState))
      throw BadInput("{} has been archived: give add-runs a folder with its exported XML", name);
    job.state = importer_.fetch(require_file(unit.manifest.files, file_name::kState), server_);
    job.branch = name;
    ImportedRun run = importer_.import(std::move(job), label(name), clones());
    parent.gen = unit.gen;
    parent.ticket = unit.manifest.ticket;
    run.spec.facts.parent = parent;
    add(std::move(run));
  }

  void add(ImportedRun run) {
    const auto states = std::span(project_.runs).first(project_.runs.front().states.value_or(0));
    plan_series(run.spec, project_.settings, states, importer_);
    check_run(project_.settings, run.spec);
    addition_.runs.push_back(std::move(run.spec));
  }

  ProjectStatus project_;
  StaffClient& server_;
  std::optional<std::string> frame_atoms_;
  RunAddition addition_;
  RunImporter importer_;
  std::map<std::int64_t, EarlierRun> earlier_;
};

}  // namespace

ProjectStatus add_runs(const std::string& project, const RunSource& source, ProjectOptions options,
                       StaffClient& server) {
  if (std::ranges::count(std::array{source.folder.has_value(), source.unit_ends.has_value(),
                                    source.frames.has_value()},
                         true) != 1)
    throw BadInput("give either a folder, --from RUN/CLONE/GEN or --from-frame RUN/CLONE/FRAME");
  ProjectStatus status = server.project(project);
  if (!source.folder) {
    if (source.like) throw BadInput("a branch is like its parent, so it takes no --like");
    MoreRuns more(std::move(status), options.runs, options.runs.frame_atoms, false, server);
    for (const std::string& each : split(source.unit_ends.value_or(""), ", "))
      more.add_unit_end(each);
    for (const std::string& each : split(source.frames.value_or(""), ", ")) more.add_frame(each);
    return more.send();
  }
  options.read_file_in(*source.folder);
  const auto runs = runs_in(*source.folder, options, FolderUse::more_runs);
  const CoreOptions core = core_options_of(runs);
  require_same_settings(options, core, status.settings);
  MoreRuns more(std::move(status), options.runs,
                options.runs.frame_atoms ? options.runs.frame_atoms : core.frame_atoms,
                core.minimize, server);
  more.add_folder(runs, options, source.like);
  return more.send();
}

}  // namespace foldpost
