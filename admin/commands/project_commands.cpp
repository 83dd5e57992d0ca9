#include "admin/commands/project_commands.hpp"

#include "admin/project_watch.hpp"
#include "common/base/quantities.hpp"

namespace foldpost {
namespace {

/// A server of an earlier release has none.
std::optional<BudgetReport> budgets_of(StaffClient& server) {
  try {
    return server.budgets();
  } catch (const net::HttpError& failure) {
    if (failure.status != net::Status::not_found) throw;
    return std::nullopt;
  }
}

}  // namespace

void ProjectCommands::define(Command project) {
  const auto command = [&](const char* name, const char* purpose, const char* example) {
    return target_.on_server(project.command(name, purpose, example));
  };
  define_add(command("add", "Import OpenMM's XML, try it, and start issuing it",
                     "foldpost project add ./villin --server alpha --name villin "
                     "--clones 10 --gens 5 --steps 500000"));
  with_placement(command("set", "Change a project's group, or the devices that it needs",
                         "foldpost project set villin --budget physics --no-beta --server alpha"))
      .required("NAME", name_, "The project")
      .flag("--no-beta", no_beta_, "Open it to every volunteer")
      .action([this] { set(); });
  command("status", "Show a project's progress", "foldpost project status villin --server alpha")
      .required("NAME", name_, "The project")
      .action([this] { target_.show(target_.connect().project(name_)); });
  command("export", "Write each trajectory's frames, topology and last state",
          "foldpost project export villin ./out --server alpha")
      .required("NAME", name_, "The project")
      .required("OUT", out_, "The folder to write RUN0/CLONE0/... in")
      .action([this] {
        StaffClient server = target_.connect();
        target_.show(export_project(name_, out_, server));
      });
}

void ProjectCommands::define_add(Command add) {
  ProjectSettings& settings = request_.settings;
  add.required("PATH", request_.path,
               "Holds system.xml, integrator.xml and state.xml, or RUN0, RUN1... that do")
      .required("--name NAME", settings.name, "Letters, digits, '.', '_' and '-'")
      .option("--description TEXT", settings.description, "What volunteers are told that it is for")
      .option("--cause WORD", settings.cause, "What volunteers can prefer, such as cancer")
      .option("--clones N", settings.clones, "Trajectories for each run (default 1)")
      .option("--gens N", settings.gens, "Units in each trajectory (default 1)")
      .option("--steps N", request_.steps, "Steps in a unit (default 250000)")
      .option("--frame-steps N", request_.frame_steps,
              "Steps between frames (default: a tenth of a unit)")
      .option("--frame-atoms ATOMS", request_.frame_atoms,
              "all (the default), solute, or indices such as 0,1,2")
      .option("--checkpoint-steps N", settings.checkpoint_steps,
              "Steps between checkpoints (default: every minute)")
      .option("--precision P", request_.precision, "On GPUs: single, mixed (the default) or double")
      .option("--credit POINTS", request_.credit, "Base points for a full unit (default 1000)")
      .option("--bonus-k K", settings.bonus_k,
              "The early-return bonus's constant (default 0.75; 0 for none)")
      .option("--bonus-cap X", settings.bonus_cap, "The largest bonus factor (default 20)")
      .option("--timeout TIME", request_.timeout, "After this a unit is issued again (default 1d)")
      .option("--deadline TIME", request_.deadline,
              "After this a result earns nothing (default 2d)")
      .option("--temperature K", request_.temperature,
              "For clones' velocities (default: the thermostat's, else the state's)")
      .option("--max-velocity V", request_.max_velocity,
              "A result with a faster component, in nm/ps, is invalid")
      .option("--parameters state|system", request_.parameters,
              "Which wins where they disagree on a parameter")
      .flag("--indivisible", request_.indivisible, "Only whole units count")
      .flag("--debug", request_.debug,
            "A short trial that goes first; waits, and prints the outcome");
  with_placement(add).action([this] { this->add(); });
}

Command ProjectCommands::with_placement(Command command) {
  ProjectChange& change = request_.placement;
  return command.option("--budget GROUP", change.budget, "The research group that it belongs to")
      .flag("--unbudgeted", unbudgeted_, "Run it only on devices that no group can use")
      .option("--min-runtime TIME", change.min_runtime,
              "How long a unit is not asked back for other work (default 1h, at most 8h)")
      .option("--platforms LIST", platforms_,
              "Such as cuda,hip; also opencl, cpu, or any (the default)")
      .option("--min-memory SIZE", min_memory_,
              "The memory that a device must have, such as 8GB, or none")
      .flag("--beta", beta_, "Only for volunteers who have asked for such projects");
}

ProjectChange ProjectCommands::placement() const {
  ProjectChange change = request_.placement;
  if (beta_ && no_beta_) throw BadInput("give --beta or --no-beta, not both");
  if (beta_ || no_beta_) change.beta = beta_;
  if (unbudgeted_) change.unbudgeted = true;
  if (min_memory_) {
    const bool is_any =
        std::ranges::contains(std::array{"0", "none", "any"}, lower_case(*min_memory_));
    change.min_memory_bytes = is_any ? 0 : parse_bytes(*min_memory_);
  }
  if (platforms_) {
    const std::string list = lower_case(*platforms_);
    if (split(list, ", ").empty())
      throw BadInput("--platforms is empty: write any, or a list such as cuda,hip");
    change.platforms = list == "any" ? std::vector<std::string>() : split(list, ", ");
  }
  return change;
}

void ProjectCommands::add() {
  request_.placement = placement();
  StaffClient server = target_.connect();
  const auto budgets = budgets_of(server);
  const auto& group = request_.placement.budget;
  if (!budgets &&
      (request_.debug || encode(request_.placement) != encode(ProjectChange{.budget = group}))) {
    throw Error(
        "the server runs an earlier release, which would ignore some of these options: restart it "
        "with this one");
  }
  ProjectStatus project = add_project(request_, server);
  if (budgets && group) point_out_new_group(*budgets, *group);
  if (request_.debug) project = watch_to_the_end(project.name, server);
  target_.show(project);
  if (!request_.debug) return;
  if (!project.complete) throw Error("the debug run failed: {}", project.last_failure.value_or(""));
  if (!target_.json)
    fmt::println("The debug run passed: every step ran, and the server found the results valid.");
}

void ProjectCommands::set() const {
  const ProjectChange change = placement();
  if (encode(change) == encode(ProjectChange())) {
    throw BadInput("say what to change, such as --budget GROUP: --help lists the options");
  }
  StaffClient server = target_.connect();
  const BudgetReport budgets = server.budgets();
  const ProjectStatus project = server.change_project(name_, change);
  if (change.budget) point_out_new_group(budgets, *change.budget);
  target_.show(project);
}

}  // namespace foldpost
