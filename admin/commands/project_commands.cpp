#include "admin/commands/commands.hpp"
#include "admin/export/project_export.hpp"
#include "admin/export/selection.hpp"
#include "admin/import/more_runs.hpp"
#include "admin/import/project_add.hpp"
#include "admin/import/project_settings.hpp"
#include "admin/reports/progress_line.hpp"
#include "admin/reports/project_watch.hpp"

namespace foldpost {
namespace {

Command with_options(Command command, auto& options) {
  options.for_each([&]<class T>(const char* usage, T& member, const char* help) {
    if constexpr (std::is_same_v<T, bool>) {
      command.flag(usage, member, help);
    } else {
      command.option(usage, member, help);
    }
  });
  return command;
}

class ProjectCommands {
 public:
  explicit ProjectCommands(Target& target) : target_(target) {}

  void define(Command project) {
    define_adding(project);
    target_
        .on_server(project, "list", "Show every project's progress",
                   "foldpost project list --server alpha")
        .action([this] { list(); });
    on_project(project, "status", "Show a project's progress, pace and time left", "")
        .action([this] { target_.show(target_.connect().project(name_)); });
    on_project(project, "trajectories", "Show how far each trajectory has got", "--only 0,3/1 ")
        .option("--only LIST", export_.only, "Runs or RUN/CLONE, with commas")
        .action([this] {
          StaffClient server = target_.connect();
          target_.show(TrajectoryList{
              .trajectories = list_trajectories(server, name_, export_.only).trajectories});
        });
    define_steering(project);
    define_results(project);
  }

 private:
  /// A command that takes the project's name first.
  Command on_project(Command& project, const char* name, const char* purpose,
                     const char* arguments) {
    return target_
        .on_server(project, name, purpose,
                   fmt::format("foldpost project {} villin {}--server alpha", name, arguments))
        .required("NAME", name_, "The project");
  }

  void define_adding(Command& project) {
    constexpr auto kPathHelp =
        "Holds system.xml, integrator.xml and state.xml, or RUN0, RUN1... that do";
    const Command add =
        target_
            .with_json(project, "add", "Import OpenMM's XML, try it, and start issuing it",
                       "foldpost project add ./villin --server alpha --name villin "
                       "--clones 10 --gens 5 --steps 500000")
            .required("PATH", source_.folder, kPathHelp)
            .option("--server SRV", target_.server, Target::kServerHelp)
            .flag("--dry-run", dry_run_,
                  "Import and try it, say what a unit would be, and send nothing");
    with_options(add, options_).action([this] { this->add(); });
    const Command more =
        on_project(project, "add-runs",
                   "Add runs, from files, from frames or from where units ended",
                   "--from 0/3/7,2/0/7 --clones 10 ")
            .option("PATH", source_.folder, "As for 'add', or a folder of states alone")
            .option("--like RUN", source_.like,
                    "The run whose files PATH lacks, if the runs differ")
            .option(
                "--from RUN/CLONE/GEN", source_.unit_ends,
                "In place of PATH: one new run from each of these units' end states, with commas")
            .option("--from-frame RUN/CLONE/FRAME", source_.frames,
                    "The same, from frames that have all atoms");
    with_options(more, options_.runs).action([this] {
      StaffClient server = target_.connect();
      target_.show(add_runs(name_, source_, options_, server));
    });
  }

  void define_steering(Command& project) {
    const Command set =
        on_project(project, "set", "Change a project's units, credit, group, devices or checks",
                   "--unit-time 2h --budget physics ");
    with_options(with_options(set, options_.terms), options_.placement)
        .flag("--no-beta", no_beta_, "Open it to every volunteer")
        .action([this] { this->set(); });
    on_project(project, "pause", "Issue no more units; those that are out finish", "")
        .action([this] { set_state(ProjectState::paused); });
    on_project(project, "stop",
               "Issue no more units of it or of one trajectory, and ask back those out", "3/0 ")
        .option("RUN/CLONE", trajectory_, "Only this trajectory")
        .action(
            [this] { trajectory_ ? change_trajectory(true) : set_state(ProjectState::stopped); });
    on_project(project, "resume", "Go on with a paused or stopped project", "").action([this] {
      set_state(ProjectState::running);
    });
    on_project(project, "restart", "Go on with a trajectory that was stopped or set aside",
               "3/0 --new-velocities ")
        .required("RUN/CLONE", trajectory_, "The trajectory")
        .flag("--new-velocities", new_velocities_, "Its next unit draws them afresh")
        .action([this] { change_trajectory(false); });
    on_project(project, "extend", "Make the trajectories longer", "--gens 5 ")
        .required("--gens N", extension_.gens, "How many gens to add to each")
        .option("--run N", extension_.run, "Only this run's")
        .action([this] {
          const ProgressLine progress("Extending its trajectories");
          target_.show(target_.connect().extend(name_, extension_));
        });
    on_project(project, "remove", "Take a project and its files away; credit stays", "--yes ")
        .flag("--yes", is_confirmed_, "Do it. Without this, it only says what would go")
        .flag("--discard", discard_, "Even if some of its results have not been exported")
        .action([this] {
          StaffClient server = target_.connect();
          const ProgressLine progress(is_confirmed_ ? "Removing it" : "Counting its files");
          target_.show(is_confirmed_ ? server.remove_project(name_, discard_)
                                     : server.contents(name_));
        });
  }

  void define_results(Command& project) {
    const auto on_export = [&](const char* name, const char* purpose) {
      return on_project(project, name, purpose, "./out ")
          .required("OUT", export_.out, "The folder for RUN0/CLONE0/...")
          .option("--only LIST", export_.only, "Runs or RUN/CLONE, with commas");
    };
    on_export("export", "Write what is new of each trajectory: frames, topology, state and tables")
        .option("--states GENS", export_.states, "Also these gens' end states: all, or such as 0,5")
        .flag("--recheck", export_.recheck,
              "Look for missing files in every folder of a large export")
        .action([this] {
          StaffClient server = target_.connect();
          const ExportSummary summary = export_project(name_, export_, server);
          target_.show(summary);
          if (summary.problems.empty()) return;
          throw Error("{} could not be exported. The first: {}",
                      count_trajectories(std::ssize(summary.problems)), summary.problems.front());
        });
    on_export("archive", "Verify an export, and remove what it holds from the server's disk")
        .flag("--drop-states", drop_states_,
              "Also remove earlier gens' states that were not exported")
        .action([this] {
          StaffClient server = target_.connect();
          target_.show(archive_project(name_, export_, drop_states_, server));
        });
  }

  void add() {
    const fs::path path = source_.folder.value_or(".");
    options_.read_file_in(path);
    if (dry_run_) {
      target_.show(try_project(path, options_));
      return;
    }
    if (target_.server.empty()) throw BadInput("give --server SRV, or --dry-run to send nothing");
    const ProjectChange placement = options_.placement.change();
    StaffClient server = target_.connect();
    const BudgetReport budgets = server.budgets();
    const auto& group = placement.budget;
    ProjectStatus project = add_project(path, options_, server);
    if (group) point_out_new_group(budgets, *group);
    if (options_.debug) project = watch_to_the_end(project.name, server);
    target_.show(project);
    if (!options_.debug) return;
    if (!project.complete)
      throw Error("the debug run failed: {}", project.last_failure.value_or(""));
    if (!target_.json)
      fmt::println("The debug run passed: every step ran, and the server found the results valid.");
  }

  void set() const {
    if (options_.placement.beta && no_beta_) throw BadInput("give --beta or --no-beta, not both");
    ProjectChange change = options_.placement.change();
    if (no_beta_) change.beta = false;
    options_.terms.add_to(change);
    change.steps = options_.terms.steps;
    if (encode(change) == encode(ProjectChange()) && !options_.terms.unit_time) {
      throw BadInput("say what to change, such as --budget GROUP: --help lists the options");
    }
    StaffClient server = target_.connect();
    const BudgetReport budgets = server.budgets();
    if (const auto time = options_.terms.unit_time) {
      ProjectStatus before = server.project(name_);
      change.apply_to(before.settings);
      require_time_for(*time, before.settings.timeout);
      change.steps =
          steps_lasting(*time, before.step_cost_s.value_or(1), before.settings.frame_steps);
    }
    const ProjectStatus project = server.change_project(name_, change);
    if (change.budget) point_out_new_group(budgets, *change.budget);
    target_.show(project);
  }

  void list() const {
    StaffClient server = target_.connect();
    server.require_projects();
    ProjectList all;
    for (const std::string& name : server.status().projects)
      all.projects.emplace_back(server.project(name)).runs.clear();
    target_.show(all);
  }

  void set_state(ProjectState state) const {
    target_.show(target_.connect().change_project(name_, {.state = state}));
  }

  void change_trajectory(bool stop) const {
    const auto place = parse_place(trajectory_.value_or(""), "RUN/CLONE", 2, 2);
    target_.show(target_.connect().change_trajectory(
        name_, place[0], place[1], {.stop = stop, .new_velocities = new_velocities_}));
  }

  Target& target_;
  std::string name_;
  RunSource source_;
  ProjectOptions options_;
  ExportRequest export_;
  Extension extension_;
  std::optional<std::string> trajectory_;
  bool dry_run_ = false;
  bool is_confirmed_ = false;
  bool discard_ = false;
  bool no_beta_ = false;
  bool new_velocities_ = false;
  bool drop_states_ = false;
};

}  // namespace

void define_project_commands(Command program, Target& target) {
  Command project = program.command("project", "Add, steer and export projects",
                                    "foldpost project status villin --server alpha");
  project.keep<ProjectCommands>(target).define(project);
}

}  // namespace foldpost
