#pragma once

// The options of a project, listed once for the command line and for project.toml.

#include "common/os/file.hpp"
#include "common/protocol/project.hpp"

namespace foldpost {

/// What may change while a project runs, as it was typed.
struct PlacementOptions {
  std::optional<std::string> budget;
  std::optional<Duration> min_runtime;
  std::optional<std::string> platforms;
  std::optional<std::string> min_memory;
  std::optional<std::string> skip_checks;
  std::optional<std::string> replay;
  bool unbudgeted = false;
  bool beta = false;

  /// Throws BadInput.
  [[nodiscard]] ProjectChange change() const;

  /// Calls `visit(usage, member, help)` for each.
  void for_each(const auto& visit) {
    visit("--budget GROUP", budget, "The research group that it belongs to");
    visit("--unbudgeted", unbudgeted, "Run it only on devices that no group can use");
    visit("--min-runtime TIME", min_runtime,
          "How long a unit is not asked back for other work (default 1h, at most 8h)");
    visit("--platforms LIST", platforms,
          "Such as cuda,hip; also opencl, cpu, or any (the default)");
    visit("--min-memory SIZE", min_memory,
          "The memory that a device must have, such as 8GB, or none");
    visit("--beta", beta, "Only for volunteers who have asked for such projects");
    visit("--skip-checks LIST", skip_checks,
          "Of box, parameters, constraints, temperature, motion, copy, energy and diffusion; or "
          "none");
    visit("--replay sample|whole", replay,
          "Whether other donors replay a sample of its steps (the default), or all");
  }
};

/// The rest of what may change: what a unit is, and what volunteers are told.
struct TermsOptions {
  std::optional<std::string> description;
  std::optional<std::string> cause;
  std::optional<std::int64_t> steps;
  std::optional<Duration> unit_time;
  std::optional<std::string> credit;
  std::optional<Duration> timeout;
  std::optional<Duration> deadline;

  /// All but the steps. Throws BadInput.
  void add_to(ProjectChange& change) const;

  void for_each(const auto& visit) {
    visit("--description TEXT", description, "What volunteers are told that it is for");
    visit("--cause WORD", cause, "What volunteers can prefer, such as cancer");
    visit("--steps N", steps, "Steps in a unit (default 250000)");
    visit("--unit-time TIME", unit_time,
          "In place of --steps: a unit's time on the reference GPU, such as 2h");
    visit("--credit POINTS", credit,
          "Base points for a full unit, or fair (the default): by its work");
    visit("--timeout TIME", timeout, "After this a unit is issued again (default 1d)");
    visit("--deadline TIME", deadline, "After this a result earns nothing (default 2d)");
  }
};

/// What bears on the import of each run.
struct RunOptions {
  std::optional<std::int64_t> clones;
  std::optional<std::int64_t> gens;
  std::optional<std::string> frame_atoms;
  std::optional<double> temperature;
  std::optional<double> max_velocity;
  std::optional<std::string> parameters;
  std::optional<std::string> variables;
  std::optional<std::string> set;
  bool keep_velocities = false;
  bool minimize = false;

  /// Those that --set gives. Throws BadInput.
  [[nodiscard]] std::map<std::string, double> parameter_values() const;

  void for_each(const auto& visit) {
    visit("--clones N", clones, "Trajectories for each run (default 1, or the project's)");
    visit("--gens N", gens, "Units in each trajectory (default 1, or the project's)");
    visit("--frame-atoms ATOMS", frame_atoms,
          "all (the default), or any of solute, chain A, resname LIG, 5 and 0-99, with commas");
    visit("--temperature K", temperature,
          "For clones' velocities (default: the thermostat's, else the state's)");
    visit("--keep-velocities", keep_velocities, "Clones start with their state's velocities");
    visit("--minimize", minimize, "Minimize each state's energy first");
    visit("--max-velocity V", max_velocity,
          "A result with a faster component, in nm/ps, is invalid");
    visit("--set NAME=VALUE", set, "Global parameters for every run, with commas");
    visit("--parameters state|system", parameters, "Which wins where they disagree on a parameter");
    visit("--variables state|integrator", variables,
          "Which wins where they disagree on a custom integrator's variable");
  }
};

/// What the command line says, or else project.toml. Both override core.xml.
struct ProjectOptions {
  std::optional<std::string> name;
  std::optional<std::int64_t> frame_steps;
  std::optional<std::int64_t> globals_steps;
  std::optional<std::int64_t> series_steps;
  std::optional<std::string> energy_groups;
  std::optional<std::string> reduced_potentials;
  std::optional<std::int64_t> checkpoint_steps;
  std::optional<std::int64_t> stretch_steps;
  std::optional<std::string> precision;
  std::optional<double> bonus_k;
  std::optional<double> bonus_cap;
  bool indivisible = false;
  bool debug = false;
  TermsOptions terms;
  RunOptions runs;
  PlacementOptions placement;
  /// From the sections [run.N] of project.toml: by run, the values of global parameters.
  std::map<std::int64_t, std::map<std::string, double>> parameter_values;

  /// Fills in what is not set yet, if `project` has a project.toml. Throws BadInput.
  void read_file_in(const fs::path& project);

  void for_each(const auto& visit) {
    visit("--name NAME", name,
          "Letters, digits, '.', '_' and '-'. Needed, here or in project.toml");
    terms.for_each(visit);
    runs.for_each(visit);
    visit("--frame-steps N", frame_steps, "Steps between frames (default: a tenth of a unit)");
    visit("--series-steps N", series_steps,
          "Steps between rows of energies and other measures (default: with each frame)");
    visit("--energy-groups LIST", energy_groups,
          "Force groups whose energies the series has, such as 1,2");
    visit("--reduced-potentials on|off", reduced_potentials,
          "Of each sample in every run's state (default: on where the runs are states of one "
          "system)");
    visit("--globals-steps N", globals_steps,
          "Steps between rows of a custom integrator's globals (default: with each frame)");
    visit("--checkpoint-steps N", checkpoint_steps,
          "Steps between checkpoints (default: every minute)");
    visit("--stretch-steps N", stretch_steps,
          "The fewest steps in a stretch that is replayed (default: ten minutes' worth)");
    visit("--precision P", precision, "On GPUs: single, mixed (the default) or double");
    visit("--bonus-k K", bonus_k, "The early-return bonus's constant (default 0.75; 0 for none)");
    visit("--bonus-cap X", bonus_cap, "The largest bonus factor (default 20)");
    visit("--indivisible", indivisible, "Only whole units count");
    visit("--debug", debug, "A short trial that goes first; waits, and prints the outcome");
    placement.for_each(visit);
  }
};

}  // namespace foldpost
