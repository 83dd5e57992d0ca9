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

/// A processor, and the way to it.
struct DeviceInfo {
  /// "cuda:0", "hip:0", "opencl:0" or "cpu". A new card, or a restart, can renumber these.
  std::string id;
  std::string name;
  /// "gpu-1a2b3c4d" from its UUID, else "pci-0000-03-00" from its slot; or "cpu".
  std::string stable_id;
  /// "0000:03:00.0".
  std::optional<std::string> pci;
  bool is_gpu = false;
  /// What a job calls it, such as "cuda:gpu-1a2b3c4d": never another card, whatever the order.
  std::string address;
  std::optional<std::int64_t> memory_bytes;
  /// It has no double precision, which "mixed" needs too.
  std::optional<bool> single_only;
};

struct DeviceChoice {
  DeviceInfo device;
  /// Why this way to it, or why there is none.
  std::string reason;
  bool usable = true;
  /// Whether it is used when its owner says nothing.
  bool by_default = true;
  /// Other platforms' ways to it, best first.
  std::vector<DeviceInfo> fallbacks;
};

struct Survey {
  std::vector<DeviceChoice> devices;
};

/// Lists the devices named, or else every GPU by its best platform, and then the CPU.
struct SurveyJob {
  static constexpr auto kName = "survey";
  using Result = Survey;

  std::vector<std::string> devices;
};

/// Finds the device named, or else the best one.
struct DeviceJob {
  static constexpr auto kName = "device";
  using Result = DeviceChoice;

  std::optional<std::string> device;
};

enum class ParameterSource : std::uint8_t { state, system };
BOOST_DESCRIBE_ENUM(ParameterSource, state, system)

enum class VariableSource : std::uint8_t { state, integrator };
BOOST_DESCRIBE_ENUM(VariableSource, state, integrator)

/// A run that has been imported, from which a new one takes what it lacks.
struct EarlierRun {
  /// What messages call it, such as "run 3".
  std::string name;
  /// Its inputs and its topology.
  NamedFiles files;
  RunFacts facts;
  /// The new run's frames are to have the same atoms, if it has the same particles.
  bool has_same_selection = true;
};

struct FrameStart {
  fs::path frames;
  /// In that file, from 0.
  std::int64_t place = 0;
};

struct Imported {
  RunFacts facts;
  /// What the scientist should know of it, in sentences.
  std::vector<std::string> notes;
  /// Whether two clones that start alike would part.
  bool is_random = false;
  /// As the trial's came to.
  std::int64_t frame_bytes = 0;
  std::int64_t state_bytes = 0;
};

/// Turns a scientist's files into a run's inputs and topology, written to `folder` by name.
struct ImportJob {
  static constexpr auto kName = "import";
  static constexpr auto kTopology = "topology";
  using Result = Imported;

  /// Without either, that of `like`.
  std::optional<fs::path> system;
  std::optional<fs::path> integrator;
  /// OpenMM's XML or, for a branch, the state that its parent unit ended in.
  fs::path state;
  /// What messages call a branch's start.
  std::optional<std::string> branch;
  /// The branch starts at this frame of its parent unit.
  std::optional<FrameStart> frame;
  /// PDB or mmCIF. Without it, that of `like` if it has the same particles.
  std::optional<fs::path> topology;
  /// Without it, all.
  std::optional<std::string> frame_atoms;
  std::optional<EarlierRun> like;
  /// Each overrides what the core would work out.
  std::optional<double> temperature;
  std::optional<double> max_velocity;
  /// Which wins where the state disagrees with the other file. Without it, they must agree.
  std::optional<ParameterSource> parameters;
  std::optional<VariableSource> variables;
  /// These win over both.
  std::map<std::string, double> parameter_values;
  std::optional<bool> minimize;
  std::optional<bool> keep_velocities;
  std::vector<int> energy_groups;
  fs::path folder;
};

/// What decides a GPU's speed, and at most the rounding of its forces.
struct GpuSettings {
  /// The stepping thread waits for the GPU by spinning on a processor, and not by blocking.
  bool spin = false;
  /// PME is computed beside the other forces.
  bool pme_stream = false;
  /// Forces are summed in a fixed order, so that a run can be repeated.
  std::optional<bool> repeats;

  [[nodiscard]] std::string describe() const {
    return fmt::format("{} with{} the PME stream{}", spin ? "spinning" : "blocking",
                       pme_stream ? "" : "out", repeats.value_or(false) ? ", repeatably" : "");
  }
  bool operator==(const GpuSettings&) const = default;
};

struct RunResult {
  /// Fewer than the unit's, if it was stopped.
  std::int64_t steps = 0;
  /// Where this process took the unit up.
  std::int64_t resumed_at = 0;
  Energies energies;
  std::vector<std::int64_t> seeds;
  std::string engine;
  /// By the machine's steady clock. A GPU is free before its last checkpoint is saved.
  Duration first_step_at{};
  Duration last_step_at{};
  Duration left_device_at{};
  /// What this process added to the trajectory.
  double nanoseconds = 0;
  /// Those that it ended with.
  std::optional<GpuSettings> settings;
  /// What beginning its stretches took, after the first.
  std::optional<Duration> stretch_set_ups;

  [[nodiscard]] double ns_per_day() const {
    return nanoseconds * to_seconds(24h) /
           to_seconds(std::max(left_device_at - first_step_at, 1ms));
  }
};

/// How hard a unit may drive its device. A later line of input may hold another.
struct Pace {
  /// The percentage of the time spent computing.
  std::int64_t duty = 100;
  /// In degrees Celsius.
  std::optional<std::int64_t> max_temperature;

  bool operator==(const Pace&) const = default;
};

inline constexpr Duration kUsualComparisonLimit = 30s;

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
  std::optional<Pace> pace;
  /// Remembers the fastest GpuSettings for this system and device. Without it none are timed.
  std::optional<fs::path> tuning_file;
  /// How long a checkpoint waits for the CPU to check a GPU's forces.
  std::optional<Duration> comparison_limit;
  /// Another unit has the device. This one is set up beside it, and steps after kTurnCommand.
  std::optional<bool> waits_for_turn;
  /// The device's, if it repeats. A unit with `stretch_steps` then leaves a Chain.
  std::optional<Hash> kind;

  [[nodiscard]] bool keeps_chain() const { return kind && unit.stretch_steps && !unit.replay; }
};

/// Leaves the state and frames files of the last checkpoint in `folder`. It needs no device.
struct WrapUpJob {
  static constexpr auto kName = "wrap-up";
  using Result = RunResult;

  Unit unit;
  NamedFiles inputs;
  fs::path folder;
};

struct BareLoop {
  double ns_per_day = 0;
  double steps_per_second = 0;
  Hash end_state;
  /// The paths of all that the process had loaded.
  std::vector<std::string> libraries;
};

/// Steps a system from its state with no frames, checks or checkpoints, as plain OpenMM would.
struct BareLoopJob {
  static constexpr auto kName = "bare-loop";
  using Result = BareLoop;

  NamedFiles inputs;
  std::string device;
  std::string precision;
  std::int64_t steps = 0;
  /// In kelvin.
  std::optional<double> draw_velocities_at;
  /// Without them, OpenMM's defaults.
  std::optional<GpuSettings> settings;
  std::optional<int> seed;
};

struct Done {};

struct Checked {
  /// What no honest result of another trajectory shares with it.
  std::optional<Hash> velocity_mark;
  /// What no other step of its own trajectory shares either.
  Hash position_mark;
  /// The median squared distance that its liquid water has moved, in nm^2.
  std::optional<double> spread;
};

/// Checks what a server may not decode itself. A bad result is answered as BadInput.
struct CheckJob {
  static constexpr auto kName = "check";
  using Result = Checked;

  Unit unit;
  RunFacts run;
  std::int64_t steps = 0;
  Energies energies;
  /// Its system, and the state that it started from or else its run's first.
  NamedFiles inputs;
  /// The hash of the system, by which it is cached.
  Hash system;
  NamedFiles result;
  std::vector<Check> skip;
  /// What the unit before it says of the state between them.
  std::optional<double> earlier_potential;
};

/// Answers, and then takes one CheckJob after another, each on a line, until its input ends. It
/// reports progress once for each, as it turns from the server's files to the result.
struct CheckerJob {
  static constexpr auto kName = "checker";
  using Result = Done;
};

/// Writes a binary state as OpenMM's XML.
struct ExportJob {
  static constexpr auto kName = "export";
  using Result = Done;

  fs::path state;
  fs::path xml;
};

struct LastFrame {
  /// How many the unit has.
  std::int64_t frames = 0;
};

/// Unpacks the last of a unit's frames, into kPositions in `folder`: x, y and z of each atom, as
/// floats in nm.
struct LastFrameJob {
  static constexpr auto kName = "last-frame";
  static constexpr auto kPositions = "positions";
  using Result = LastFrame;

  /// Only the frames.
  NamedFiles inputs;
  fs::path folder;
};

struct Comparison {
  /// In kJ/mol/nm.
  double force_rmse = 0;
  /// In kJ/mol.
  double energy = 0;
  double baseline_energy = 0;
};

/// Computes the starting state's forces on two devices. The baseline may also be "reference".
struct CompareJob {
  static constexpr auto kName = "compare";
  using Result = Comparison;

  NamedFiles inputs;
  std::string device;
  std::string precision;
  std::string baseline;
};

struct SelfTested {
  /// In kJ/mol/nm.
  double force_rmse = 0;
  /// Empty unless two runs from one seed ended alike. Devices that round alike get the same.
  std::optional<Hash> kind;
};

/// Simulates a little water on a device, and fails unless another platform gets the same forces.
struct SelfTestJob {
  static constexpr auto kName = "self-test";
  using Result = SelfTested;

  std::string device;
};

struct Progress {
  std::int64_t steps = 0;
  /// The steps that a kill would leave.
  std::int64_t checkpointed = 0;
  /// Over the last minutes at this pace, with frames, checkpoints and rests included.
  double ns_per_day = 0;
  double steps_per_second = 0;
  /// In degrees Celsius. Read only while there is a limit.
  std::optional<double> temperature;
  bool cooling = false;
  /// It has GpuSettings still to time.
  std::optional<bool> is_tuning;
};

enum class CoreStage : std::uint8_t { waiting_for_turn, left_device };
BOOST_DESCRIBE_ENUM(CoreStage, waiting_for_turn, left_device)

/// One line of output. The last is `{"result": ...}` or one of the failures.
struct CoreMessage {
  std::optional<Progress> progress;
  std::optional<CoreStage> stage;
  std::optional<std::string> bad_input;
  std::optional<std::string> disk_full;
  std::optional<std::string> error;
};

/// In any job: a Sandbox, to which the job's own `inputs` and `folder` are added.
inline constexpr auto kSandboxKey = "sandbox";
inline constexpr auto kResultKey = "result";
/// A later line of input that asks a running unit to stop at once.
inline constexpr auto kStopCommand = "stop";
/// One that tells a unit that the device is now its own.
inline constexpr auto kTurnCommand = "turn";

}  // namespace foldpost
