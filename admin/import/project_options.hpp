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
          "Of box, parameters, constraints, temperature, motion, copy and energy; or none");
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

  void for_each(const auto& visit) {
    visit("--clones N", clones, "Trajectories for each run (default 1, or the project's)");
    visit("--gens N", gens, "Units in each trajectory (default 1, or the project's)");
    visit("--frame-atoms ATOMS", frame_atoms,
          "all (the default), solute, or indices such as 0,1,2");
    visit("--temperature K", temperature,
          "For clones' velocities (default: the thermostat's, else the state's)");
    visit("--max-velocity V", max_velocity,
          "A result with a faster component, in nm/ps, is invalid");
    visit("--parameters state|system", parameters, "Which wins where they disagree on a parameter");
  }
};

/// What the command line says, or else project.toml. Both override core.xml.
struct ProjectOptions {
  std::optional<std::string> name;
  std::optional<std::string> description;
  std::optional<std::string> cause;
  std::optional<std::int64_t> steps;
  std::optional<std::int64_t> frame_steps;
  std::optional<std::int64_t> globals_steps;
  std::optional<std::int64_t> checkpoint_steps;
  std::optional<std::string> precision;
  std::optional<std::int64_t> credit;
  std::optional<double> bonus_k;
  std::optional<double> bonus_cap;
  std::optional<Duration> timeout;
  std::optional<Duration> deadline;
  bool indivisible = false;
  bool debug = false;
  RunOptions runs;
  PlacementOptions placement;
  /// From the sections [run.N] of project.toml: by run, the values of global parameters.
  std::map<std::int64_t, std::map<std::string, double>> parameter_values;

  /// Fills in what is not set yet, if `project` has a project.toml. Throws BadInput.
  void read_file_in(const fs::path& project);

  void for_each(const auto& visit) {
    visit("--name NAME", name,
          "Letters, digits, '.', '_' and '-'. Needed, here or in project.toml");
    visit("--description TEXT", description, "What volunteers are told that it is for");
    visit("--cause WORD", cause, "What volunteers can prefer, such as cancer");
    runs.for_each(visit);
    visit("--steps N", steps, "Steps in a unit (default 250000)");
    visit("--frame-steps N", frame_steps, "Steps between frames (default: a tenth of a unit)");
    visit("--globals-steps N", globals_steps,
          "Steps between rows of a custom integrator's globals (default: with each frame)");
    visit("--checkpoint-steps N", checkpoint_steps,
          "Steps between checkpoints (default: every minute)");
    visit("--precision P", precision, "On GPUs: single, mixed (the default) or double");
    visit("--credit POINTS", credit, "Base points for a full unit (default 1000)");
    visit("--bonus-k K", bonus_k, "The early-return bonus's constant (default 0.75; 0 for none)");
    visit("--bonus-cap X", bonus_cap, "The largest bonus factor (default 20)");
    visit("--timeout TIME", timeout, "After this a unit is issued again (default 1d)");
    visit("--deadline TIME", deadline, "After this a result earns nothing (default 2d)");
    visit("--indivisible", indivisible, "Only whole units count");
    visit("--debug", debug, "A short trial that goes first; waits, and prints the outcome");
    placement.for_each(visit);
  }
};

}  // namespace foldpost
