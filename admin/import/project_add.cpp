#include "admin/import/project_add.hpp"

#include <ranges>

#include "admin/import/project_settings.hpp"
#include "admin/import/run_states.hpp"
#include "admin/reports/progress_line.hpp"
#include "common/budgets/fair_credit.hpp"

namespace foldpost {
namespace {

class NewProject {
 public:
  NewProject(const fs::path& path, ProjectOptions options)
      : options_(std::move(options)),
        files_(runs_in(path, options_, FolderUse::new_project)),
        core_(core_options_of(files_)),
        project_{.settings = settings_of(options_, core_)},
        importer_(options_.runs, project_.settings, core_.minimize) {
    require_between("runs times clones", std::ssize(files_) * project_.settings.clones, 1,
                    kMaxTrajectories);
    if (options_.terms.unit_time)
      require_time_for(*options_.terms.unit_time, project_.settings.timeout);
  }

  [[nodiscard]] const std::string& name() const { return project_.settings.name; }

  void import() {
    std::vector<RunFacts> facts;
    for (const auto& [number, files] : std::views::enumerate(files_)) {
      ImportJob job = importer_.new_job();
      add_parameters_of_run(job, options_, number);
      const auto label = fmt::format("run {} ({} of {})", number, number + 1, files_.size());
      runs_.push_back(importer_.import(files, std::move(job), label, project_.settings.clones));
      facts.push_back(runs_.back().spec.facts);
    }
    facts.resize(count_states(facts, options_.reduced_potentials, importer_));
    for (ImportedRun& run : runs_) {
      plan_series(run.spec, project_.settings, facts, importer_);
      project_.runs.push_back(run.spec);
    }
    if (const auto time = std::exchange(options_.terms.unit_time, std::nullopt)) {
      options_.terms.steps =
          steps_lasting(*time, usual_step_cost(dearest().spec.facts.costed_atoms()),
                        options_.frame_steps ? options_.frame_steps : core_.frame_steps);
      project_.settings = settings_of(options_, core_);
    }
    check_outputs();
    check_project(project_);
  }

  ProjectStatus send_to(StaffClient& server) {
    if (!options_.placement.budget)
      project_.settings.budget = server.group().value_or(project_.settings.budget);
    importer_.upload_to(server);
    const ProgressLine progress("Making its trajectories");
    return server.add_project(project_);
  }

  [[nodiscard]] ProjectForecast forecast() const {
    const ProjectSettings& settings = project_.settings;
    const ImportedRun& run = dearest();
    const RunFacts& facts = run.spec.facts;
    const auto bytes_of_rows = [&](std::int64_t columns, std::optional<std::int64_t> interval) {
      return columns > 1 ? settings.steps / interval.value_or(settings.frame_steps) * columns *
                               std::int64_t{sizeof(double)}
                         : 0;
    };
    const auto steps = static_cast<double>(settings.steps);
    ProjectForecast forecast{
        .settings = settings,
        .unit = {.atoms = facts.atoms,
                 .steps = settings.steps,
                 .ns = facts.step_size.transform([&](double ps) { return steps * ps / 1000; }),
                 .reference_s = steps * usual_step_cost(facts.costed_atoms()),
                 .input_bytes = total_size(run.spec.inputs),
                 .result_bytes = run.state_bytes +
                                 (settings.steps / settings.frame_steps * run.frame_bytes) +
                                 bytes_of_rows(facts.globals_columns(), settings.globals_steps) +
                                 bytes_of_rows(facts.series_columns(), settings.series_steps),
                 .credit =
                     credit_terms(settings, facts.costed_atoms(), {}, Processor::gpu, false).base}};
    forecast.settings.credit = forecast.unit.credit;
    for (const RunSpec& each : project_.runs) {
      forecast.runs.push_back(each.facts);
      forecast.units += clones_of(each, settings.clones) * settings.gens;
    }
    return forecast;
  }

 private:
  [[nodiscard]] const ImportedRun& dearest() const {
    return *std::ranges::max_element(
        runs_, {}, [](const ImportedRun& run) { return run.spec.facts.costed_atoms(); });
  }

  void check_outputs() const {
    const ProjectSettings& settings = project_.settings;
    const auto point_out = [&](const char* what, std::optional<std::int64_t> interval) {
      if (interval <= settings.trajectory_steps()) return;
      fmt::println(stderr, "There will be no {}: they fall every {}, and a trajectory has {}.",
                   what, count_of(interval.value_or(0), "step"),
                   with_commas(settings.trajectory_steps()));
    };
    point_out("frames", settings.frame_steps);
    point_out("rows in the series", settings.series_steps);
    point_out("rows of globals", settings.globals_steps);
    const auto has_globals = [](const RunSpec& run) { return !run.facts.globals.empty(); };
    if (!settings.globals_steps || std::ranges::any_of(project_.runs, has_globals)) return;
    throw BadInput(
        "{} asks for rows of a custom integrator's global variables, but {} has none: leave it "
        "out, and "
        "use --series-steps for energies",
        options_.globals_steps ? "--globals-steps" : "globalVarFreq in core.xml",
        files_.front().integrator.value_or(""));
  }

  ProjectOptions options_;
  std::vector<RunFiles> files_;
  CoreOptions core_;
  ProjectSpec project_;
  RunImporter importer_;
  std::vector<ImportedRun> runs_;
};

}  // namespace

ProjectStatus add_project(const fs::path& path, const ProjectOptions& options,
                          StaffClient& server) {
  server.require_projects();
  NewProject project(path, options);
  // Before the import, which can take long.
  if (std::ranges::contains(server.status().projects, project.name()))
    throw BadInput("the server has a project named {} already: choose another name",
                   project.name());
  project.import();
  return project.send_to(server);
}

ProjectForecast try_project(const fs::path& path, const ProjectOptions& options) {
  NewProject project(path, options);
  project.import();
  return project.forecast();
}

}  // namespace foldpost
