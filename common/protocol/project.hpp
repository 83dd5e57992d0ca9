#pragma once

// A project as staff hand it to a work server, which stores it in this form.

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "common/records/records.hpp"

namespace foldpost {

inline constexpr std::int64_t kMaxAtoms = 10'000'000;
inline constexpr std::int64_t kMaxCostAtoms = 1000 * kMaxAtoms;
inline constexpr std::int64_t kMaxCredit = 1'000'000'000;
inline constexpr std::int64_t kMaxRuns = 10'000;
inline constexpr std::int64_t kMaxGens = 1'000'000;
inline constexpr std::int64_t kMaxTrajectories = 2'000'000;
/// In one request.
inline constexpr std::int64_t kMaxCloneStates = 100'000;
/// Of runs whose reduced potentials are recorded: each costs an energy for every sample.
inline constexpr std::int64_t kMaxStates = 1000;
inline constexpr std::int64_t kMaxFramesInUnit = 100'000;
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

/// The checks of a result that an unusual simulation may fail honestly, and so may skip.
enum class Check : std::uint8_t {
  box,
  parameters,
  constraints,
  temperature,
  motion,
  copy,
  energy,
  diffusion
};
BOOST_DESCRIBE_ENUM(Check, box, parameters, constraints, temperature, motion, copy, energy,
                    diffusion)

/// Which of a project's steps are run again by another donor.
enum class ReplayPolicy : std::uint8_t { sample, whole };
BOOST_DESCRIBE_ENUM(ReplayPolicy, sample, whole)

/// Neither of the last two issues a unit. A stopped project also asks back those that are out.
enum class ProjectState : std::uint8_t { running, paused, stopped };
BOOST_DESCRIBE_ENUM(ProjectState, running, paused, stopped)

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
  /// As it was given, for runs that are added later.
  std::optional<std::string> frame_atoms;
  /// Without it, they are recorded with each frame, by hosts that can.
  std::optional<std::int64_t> globals_steps;
  std::vector<Check> skip_checks;
  /// Without it, running.
  std::optional<ProjectState> state;
  std::optional<bool> disable_pme_stream;
  /// Empty for a project that an earlier release added, which records no series.
  std::optional<std::int64_t> series_steps;
  /// The force groups whose energies the series has.
  std::vector<int> energy_groups;
  /// Each ticket's credit follows from its work, and `credit` is only what a status shows.
  std::optional<bool> fair_credit;
  /// Without it, a sample.
  std::optional<ReplayPolicy> replay;
  /// The fewest in a stretch. Without it, it goes by their time.
  std::optional<std::int64_t> stretch_steps;

  [[nodiscard]] std::int64_t trajectory_steps() const { return gens * steps; }
  [[nodiscard]] bool is_running() const {
    return state.value_or(ProjectState::running) == ProjectState::running;
  }
  [[nodiscard]] bool is_given_up(std::int64_t units_failed) const {
    return debug.value_or(false) && units_failed >= kMaxDebugFailures;
  }
};

/// The settings that may change while a project runs. What is left out stays as it is.
struct ProjectChange {
  /// Naming a group makes the project budgeted.
  std::optional<std::string> budget;
  std::optional<bool> unbudgeted;
  std::optional<bool> beta;
  std::optional<Duration> min_runtime;
  std::optional<std::vector<std::string>> platforms;
  std::optional<std::int64_t> min_memory_bytes;
  std::optional<std::vector<Check>> skip_checks;
  std::optional<ProjectState> state;
  std::optional<std::int64_t> credit;
  std::optional<bool> fair_credit;
  std::optional<Duration> timeout;
  std::optional<Duration> deadline;
  /// Trajectories keep their length, and a step keeps its credit.
  std::optional<std::int64_t> steps;
  /// An empty one takes it away.
  std::optional<std::string> description;
  std::optional<std::string> cause;
  std::optional<ReplayPolicy> replay;

  /// Throws BadInput if it contradicts itself.
  void apply_to(ProjectSettings& settings) const;
};

/// The unit at whose end, or at one of whose frames, a branched run starts.
struct Parent {
  std::int64_t run = 0;
  std::int64_t clone = 0;
  std::int64_t gen = 0;
  /// Of that trajectory. The branch counts its own from 0.
  std::int64_t step = 0;
  TicketId ticket;
  /// Its place in the trajectory, from 0.
  std::optional<std::int64_t> frame;
};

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
  /// Empty for a run that an earlier release imported, which lacks the next four too.
  std::optional<bool> custom_integrator;
  /// Relative. Empty if the integrator does not keep the constraints.
  std::optional<double> constraint_tolerance;
  /// In kelvin: any thermostat's that is not `temperature`, and the trial's if it was far from it.
  std::vector<double> other_temperatures;
  /// The names of a custom integrator's global variables.
  std::vector<std::string> globals;
  /// The context's global parameters at the start.
  std::map<std::string, double> parameters;
  std::optional<Parent> parent;
  /// Its clones start with their state's velocities.
  std::optional<bool> keeps_velocities;
  /// In kelvin.
  std::optional<double> thermostat;
  /// A barostat or another thermostat disagrees with that.
  std::optional<bool> has_two_temperatures;
  /// As in a Unit.
  std::optional<std::int64_t> force_groups;
  /// Equal for runs whose forces differ only in their global parameters.
  std::optional<Hash> forces_hash;
  /// The atoms of an ordinary system in water whose step takes as long. Without it, `atoms`.
  std::optional<std::int64_t> cost_atoms;
  /// The headings of the series, after the time and before the reduced potentials.
  std::vector<std::string> series;
  /// The series has a reduced potential in the state of each of the project's first so many runs.
  std::optional<std::int64_t> states;
  /// Which of those it samples, if any.
  std::optional<std::int64_t> own_state;

  /// The doubles in a row of each file, which begins with the time.
  [[nodiscard]] std::int64_t globals_columns() const { return 1 + std::ssize(globals); }
  [[nodiscard]] std::int64_t series_columns() const {
    return 1 + std::ssize(series) + states.value_or(0);
  }
  [[nodiscard]] std::int64_t costed_atoms() const { return cost_atoms.value_or(atoms); }
};

struct RunSpec {
  /// The inputs of gen 0. Later gens replace the state.
  std::vector<FileRef> inputs;
  /// A PDB file of the atoms in the frames.
  FileRef topology;
  RunFacts facts;
  /// Where its first clones start, in place of the state in `inputs`. A server keeps them only in
  /// its trajectories.
  std::vector<FileRef> clone_states;

  /// All of the above.
  [[nodiscard]] std::vector<FileRef> files() const;
};

struct ProjectSpec {
  ProjectSettings settings;
  std::vector<RunSpec> runs;
};

/// Each throws BadInput that names the setting and its limit.
void check_settings(const ProjectSettings& settings);
void check_project(const ProjectSpec& project);
void check_run(const ProjectSettings& settings, const RunSpec& run);
/// The clones of a run, where `clones` are asked for each.
inline std::int64_t clones_of(const RunSpec& run, std::int64_t clones) {
  return run.clone_states.empty() ? clones : std::ssize(run.clone_states);
}

enum class Processor : std::uint8_t { gpu, cpu };

/// The seconds that the reference GPU takes for a step of an ordinary system. This defines it. A
/// small system leaves most of a GPU idle, but not a CPU, for which the same step is less work.
constexpr double usual_step_cost(std::int64_t atoms, Processor processor = Processor::gpu) {
  return (processor == Processor::gpu ? 50e-6 : 1e-6) + (8e-9 * static_cast<double>(atoms));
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
