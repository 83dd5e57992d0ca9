#pragma once

// A project as staff hand it to a work server, which stores it in this form.

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "common/protocol/records.hpp"

namespace foldpost {

inline constexpr std::int64_t kMaxAtoms = 10'000'000;
inline constexpr std::int64_t kMaxRuns = 10'000;
inline constexpr std::int64_t kMaxTrajectories = 2'000'000;
inline constexpr std::int64_t kMaxInputBytes = 2 * kGiB;
inline constexpr std::int64_t kMaxResultBytes = 16 * kGiB;
inline constexpr std::int64_t kMaxLogBytes = 64 * kKiB;
inline constexpr std::size_t kMaxDescriptionBytes = 2000;
inline constexpr std::array<std::string_view, 4> kPlatforms{"cuda", "hip", "opencl", "cpu"};
inline constexpr std::array<std::string_view, 3> kPrecisions{"single", "mixed", "double"};
inline constexpr Duration kUsualMinRuntime = 1h;
inline constexpr Duration kLongestMinRuntime = 8h;

/// A debug project goes first, so it must be small. Its size is judged by usual_step_cost.
inline constexpr std::int64_t kMaxDebugUnits = 16;
inline constexpr Duration kMaxDebugCost = 15min;
inline constexpr Duration kUsualDebugTimeout = 30min;
/// After this many it is issued no more. One alone may be the host's fault.
inline constexpr std::int64_t kMaxDebugFailures = 2;

/// The member values are the defaults.
struct ProjectSettings {
  std::string name;
  std::string budget = "default";
  std::int64_t clones = 1;
  std::int64_t gens = 1;
  std::int64_t steps = 250'000;
  std::int64_t frame_steps = 0;
  std::optional<std::int64_t> checkpoint_steps;
  std::string precision = "mixed";
  bool divisible = true;
  Duration timeout = 24h;
  Duration deadline = 48h;
  std::int64_t credit = 1000;
  double bonus_k = 0.75;
  double bonus_cap = 20;
  /// What volunteers are told that it is for.
  std::optional<std::string> description;
  /// A word that volunteers can prefer, such as "cancer".
  std::optional<std::string> cause;
  /// It runs only where budgeted work cannot, and is charged to no group.
  std::optional<bool> unbudgeted;
  std::optional<bool> debug;
  /// Only for devices whose owners have asked for such projects.
  std::optional<bool> beta;
  /// How long after its issue a unit is not asked back for other work.
  std::optional<Duration> min_runtime;
  /// Empty for any.
  std::vector<std::string> platforms;
  std::optional<std::int64_t> min_memory_bytes;

  [[nodiscard]] std::int64_t trajectory_steps() const { return gens * steps; }
  [[nodiscard]] bool is_given_up(std::int64_t units_failed) const {
    return debug.value_or(false) && units_failed >= kMaxDebugFailures;
  }
};
FOLDPOST_FIELDS(ProjectSettings, name, budget, clones, gens, steps, frame_steps, checkpoint_steps,
                precision, divisible, timeout, deadline, credit, bonus_k, bonus_cap, description,
                cause, unbudgeted, debug, beta, min_runtime, platforms, min_memory_bytes)

/// The settings that may change while a project runs. What is left out stays as it is.
struct ProjectChange {
  /// Naming a group makes the project budgeted.
  std::optional<std::string> budget;
  std::optional<bool> unbudgeted;
  std::optional<bool> beta;
  std::optional<Duration> min_runtime;
  std::optional<std::vector<std::string>> platforms;
  std::optional<std::int64_t> min_memory_bytes;

  /// Throws BadInput if it contradicts itself.
  void apply_to(ProjectSettings& settings) const;
};
FOLDPOST_FIELDS(ProjectChange, budget, unbudgeted, beta, min_runtime, platforms, min_memory_bytes)

/// What the core found out about a run when it imported it.
struct RunFacts {
  std::int64_t atoms = 0;
  std::int64_t moving_atoms = 0;
  std::int64_t frame_atoms = 0;
  /// In kelvin: what clones draw their velocities at.
  double temperature = 0;
  /// In nm/ps.
  double max_velocity = 0;
  /// In ps. Empty for an integrator that varies its step.
  std::optional<double> step_size;
  /// The potential energy of the starting state, in kJ/mol.
  double start_energy = 0;
  /// The most that a state of this system can take.
  std::int64_t state_bytes = 0;
};
FOLDPOST_FIELDS(RunFacts, atoms, moving_atoms, frame_atoms, temperature, max_velocity, step_size,
                start_energy, state_bytes)

struct RunSpec {
  /// The inputs of gen 0. Later gens replace the state.
  std::vector<FileRef> inputs;
  /// A PDB file of the atoms in the frames.
  FileRef topology;
  RunFacts facts;

  /// The inputs and the topology.
  [[nodiscard]] std::vector<FileRef> files() const;
};
FOLDPOST_FIELDS(RunSpec, inputs, topology, facts)

struct ProjectSpec {
  ProjectSettings settings;
  std::vector<RunSpec> runs;
};
FOLDPOST_FIELDS(ProjectSpec, settings, runs)

/// Each throws BadInput that names the setting and its limit.
void check_settings(const ProjectSettings& settings);
void check_project(const ProjectSpec& project);

/// The seconds that the reference GPU takes for a step of an ordinary system. This defines it.
constexpr double usual_step_cost(std::int64_t atoms) {
  return 50e-6 + (8e-9 * static_cast<double>(atoms));
}

ResultLimits result_limits(const ProjectSettings& settings, const RunFacts& run);

/// The most that a unit takes of a host, from its inputs to its receipt.
struct UnitNeeds {
  /// Both ways, with the headers.
  std::int64_t transfer_bytes = 0;
  std::int64_t disk_bytes = 0;
};
/// `input_bytes` counts the inputs that the host lacks.
UnitNeeds unit_needs(std::int64_t input_bytes, const ResultLimits& limits);
/// What it takes to move `file_bytes`, with the calls around them.
std::int64_t with_overhead(std::int64_t file_bytes);

}  // namespace foldpost
