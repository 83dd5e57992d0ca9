#pragma once

// What the core is asked and what it answers. `foldpost-core JOB` reads the job as one line of JSON
// on standard input, and writes lines of CoreMessage to standard output. Its caller ships with it,
// so these are not stored formats.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/protocol/project.hpp"

namespace foldpost {

/// A unit's files, by their names in file_name.
using NamedFiles = std::map<std::string, fs::path>;

struct DeviceInfo {
  /// "cuda:0", "hip:0", "opencl:0" or "cpu".
  std::string id;
  std::string name;
};
FOLDPOST_FIELDS(DeviceInfo, id, name)

struct DeviceChoice {
  DeviceInfo device;
  std::string reason;
};
FOLDPOST_FIELDS(DeviceChoice, device, reason)

/// Finds the device named, or else the best one.
struct DeviceJob {
  static constexpr auto kName = "device";
  using Result = DeviceChoice;

  std::optional<std::string> device;
};
FOLDPOST_FIELDS(DeviceJob, device)

enum class ParameterSource : std::uint8_t { state, system };
BOOST_DESCRIBE_ENUM(ParameterSource, state, system)

/// Turns a scientist's XML into a run's inputs and topology, written to `folder` by name.
struct ImportJob {
  static constexpr auto kName = "import";
  static constexpr auto kTopology = "topology";
  using Result = RunFacts;

  fs::path system;
  fs::path integrator;
  fs::path state;
  std::optional<fs::path> topology;
  /// "all", "solute", or indices separated by commas.
  std::string frame_atoms = "all";
  /// Each overrides what the core would work out.
  std::optional<double> temperature;
  std::optional<double> max_velocity;
  /// Which wins where the two disagree on a parameter. Without it, they must agree.
  std::optional<ParameterSource> parameters;
  fs::path folder;
};
FOLDPOST_FIELDS(ImportJob, system, integrator, state, topology, frame_atoms, temperature,
                max_velocity, parameters, folder)

struct RunResult {
  /// Fewer than the unit's, if it was stopped.
  std::int64_t steps = 0;
  /// Where this process took the unit up.
  std::int64_t resumed_at = 0;
  Energies energies;
  std::vector<std::int64_t> seeds;
  std::string engine;
};
FOLDPOST_FIELDS(RunResult, steps, resumed_at, energies, seeds, engine)

/// Runs a unit in `folder`, from the checkpoint there if it has one. However it is stopped, it
/// leaves a checkpoint, and the state and frames files for the steps done.
struct RunJob {
  static constexpr auto kName = "run";
  using Result = RunResult;

  Unit unit;
  ResultLimits limits;
  NamedFiles inputs;
  fs::path folder;
  std::string device;
};
FOLDPOST_FIELDS(RunJob, unit, limits, inputs, folder, device)

struct Done {};
FOLDPOST_FIELDS(Done)

/// Checks what a server may not decode itself. A bad result is answered as BadInput.
struct CheckJob {
  static constexpr auto kName = "check";
  using Result = Done;

  Unit unit;
  RunFacts run;
  std::int64_t steps = 0;
  fs::path start_state;
  NamedFiles result;
};
FOLDPOST_FIELDS(CheckJob, unit, run, steps, start_state, result)

/// Writes a binary state as OpenMM's XML.
struct ExportJob {
  static constexpr auto kName = "export";
  using Result = Done;

  fs::path state;
  fs::path xml;
};
FOLDPOST_FIELDS(ExportJob, state, xml)

struct Comparison {
  /// In kJ/mol/nm.
  double force_rmse = 0;
  /// In kJ/mol.
  double energy = 0;
  double baseline_energy = 0;
};
FOLDPOST_FIELDS(Comparison, force_rmse, energy, baseline_energy)

/// Computes the starting state's forces on two devices. The baseline may also be "reference".
struct CompareJob {
  static constexpr auto kName = "compare";
  using Result = Comparison;

  NamedFiles inputs;
  std::string device;
  std::string baseline;
};
FOLDPOST_FIELDS(CompareJob, inputs, device, baseline)

struct Progress {
  std::int64_t steps = 0;
  /// The steps that a kill would leave.
  std::int64_t checkpointed = 0;
  /// Since this process took its first step, with frames and checkpoints included.
  double ns_per_day = 0;
};
FOLDPOST_FIELDS(Progress, steps, checkpointed, ns_per_day)

/// One line of output. The last is `{"result": ...}`, `bad_input` or `error`.
struct CoreMessage {
  std::optional<Progress> progress;
  std::optional<std::string> bad_input;
  std::optional<std::string> error;
};
FOLDPOST_FIELDS(CoreMessage, progress, bad_input, error)

inline constexpr auto kResultKey = "result";
/// A later line of input that asks a running unit to stop at once.
inline constexpr auto kStopCommand = "stop";

}  // namespace foldpost
