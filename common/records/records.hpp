#pragma once

// The records of a unit's life. docs/developers/formats.md is their specification; they are
// permanent.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/records/envelope.hpp"

namespace foldpost {

using TicketId = Id<struct TicketTag, 16>;
using RequestId = Id<struct RequestTag, 16>;
using ProjectId = Id<struct ProjectTag, 16>;

/// A file by its part in the unit and by its content.
struct FileRef {
  std::string name;
  Hash sha256;
  std::int64_t size = 0;
};

namespace file_name {
inline constexpr auto kSystem = "system";
inline constexpr auto kIntegrator = "integrator";
inline constexpr auto kState = "state";
/// An input only when frames hold some of the atoms.
inline constexpr auto kFrameAtoms = "frame-atoms";
/// A SeriesPlan: an input only when the series has more than its usual columns.
inline constexpr auto kSeriesPlan = "series-plan";
inline constexpr auto kFrames = "frames";
/// Only for a unit with `globals_steps`.
inline constexpr auto kGlobals = "globals";
/// Only for a unit with `series_steps`.
inline constexpr auto kSeries = "series";
inline constexpr auto kLog = "log";
/// A Chain, from a device that repeats.
inline constexpr auto kStretches = "stretches";
}  // namespace file_name

/// Null if there is none.
const FileRef* find_file(const std::vector<FileRef>& files, std::string_view name);
/// Throws BadInput if there is none.
const FileRef& require_file(const std::vector<FileRef>& files, std::string_view name);
std::int64_t total_size(const std::vector<FileRef>& files);

/// No project can have this name.
inline constexpr auto kPublicDebugName = "(debug)";

/// Steps that were run in one new OpenMM context, from one state, and so can be run again.
struct Stretch {
  /// Counted from the start of the trajectory. It ends where the next begins.
  std::int64_t first_step = 0;
  /// Empty if it cannot be repeated, as when a GPU's settings were being timed.
  std::optional<int> seed;
  std::optional<bool> pme_stream;
  /// Where the forces were computed for a checkpoint. That can change how later ones are rounded.
  std::vector<std::int64_t> snapshots;
  /// Its starting state. The first has the unit's.
  std::optional<FileRef> start;
  /// By name, the sizes that the frames, globals and series had at its start.
  std::map<std::string, std::int64_t> offsets;
};

/// Makes a unit a check of another donor's.
struct Replay {
  /// Of the devices that can repeat it. Empty if any may run it again, with a seed of its own.
  std::optional<Hash> kind;
  /// Without their states and offsets.
  std::vector<Stretch> stretches;
};

struct Unit {
  ProjectId project;
  std::string project_name;
  std::int64_t run = 0;
  std::int64_t clone = 0;
  std::int64_t gen = 0;
  /// The step of the starting state, counted from the start of the trajectory.
  std::int64_t first_step = 0;
  std::int64_t steps = 0;
  /// Frames fall on absolute multiples of this, in (first step, last step].
  std::int64_t frame_steps = 0;
  /// Without it the core checkpoints by the clock.
  std::optional<std::int64_t> checkpoint_steps;
  /// "mixed", "single" or "double"; it applies to GPUs.
  std::string precision;
  /// In kelvin. Set on a clone's first unit, which draws velocities of its own.
  std::optional<double> draw_velocities_at;
  bool divisible = true;
  /// A custom integrator's global variables are recorded at absolute multiples of this.
  std::optional<std::int64_t> globals_steps;
  /// A GPU may not compute PME beside the other forces, even where that is faster.
  std::optional<bool> disable_pme_stream;
  /// Energies and other measures are recorded at absolute multiples of this.
  std::optional<std::int64_t> series_steps;
  /// The force groups that move the atoms, as bits. Without it, all.
  std::optional<std::int64_t> force_groups;
  std::optional<bool> debug;
  /// A device that repeats begins a stretch after each so many steps.
  std::optional<std::int64_t> stretch_steps;
  /// It is to be replayed whole, so its GPU may not trade repeating for speed.
  std::optional<bool> must_repeat;
  std::optional<Replay> replay;

  /// "villin run 0 clone 2 gen 5".
  [[nodiscard]] std::string describe() const;
  /// The same unit, as public pages show it: a debug project has no name there.
  [[nodiscard]] Unit in_public() const;
  /// How many multiples of `interval` its first `steps_done` steps reach.
  [[nodiscard]] std::int64_t samples_in(std::int64_t steps_done, std::int64_t interval) const;
  [[nodiscard]] std::int64_t frames_in(std::int64_t steps_done) const {
    return samples_in(steps_done, frame_steps);
  }
  /// The names of those that a result with any steps has.
  [[nodiscard]] std::vector<std::string> result_files() const;
};

/// What a server that has never seen the project needs in order to check a result.
struct ResultLimits {
  std::int64_t atoms = 0;
  /// Those with mass.
  std::int64_t moving_atoms = 0;
  /// In nm/ps, for each component.
  double max_velocity = 0;
  std::int64_t max_state_bytes = 0;
  /// For all the files together.
  std::int64_t max_bytes = 0;
  /// As in RunFacts.
  std::optional<std::int64_t> cost_atoms;
  /// How many of its stretches' states a host keeps until the verdict.
  std::optional<std::int64_t> kept_states;

  [[nodiscard]] std::int64_t costed_atoms() const { return cost_atoms.value_or(atoms); }
};

struct CreditTerms {
  /// For a unit of `full_steps` steps.
  std::int64_t base = 0;
  std::int64_t full_steps = 0;
  double bonus_k = 0;
  double bonus_cap = 0;
  bool good_standing = false;
  /// Why it is not: a result of the donor's has lately been withdrawn.
  std::optional<bool> on_probation;
};

/// The issued-unit record. Signed by the origin.
struct Ticket {
  static constexpr std::string_view kRecord = "ticket";

  TicketId id;
  RequestId request;
  std::string origin;
  Unit unit;
  PublicKey host;
  /// The host's own stable name for the device that asked.
  std::string device;
  PublicKey donor;
  /// An alias: see DonorName.
  std::string name;
  std::int64_t team = 0;
  Time issued_at;
  /// Both are counted from `issued_at`.
  Duration timeout{};
  Duration deadline{};
  std::vector<FileRef> inputs;
  ResultLimits limits;
  CreditTerms credit;

  /// How a line of the log about it begins: "ticket 5f0c...: villin run 0 clone 2 gen 5".
  [[nodiscard]] std::string label() const;
};

/// In kJ/mol.
struct Energies {
  double start_potential = 0;
  double potential = 0;
  double kinetic = 0;
};

/// What became of a ticket. Signed by its host, once.
struct Manifest {
  static constexpr std::string_view kRecord = "manifest";

  TicketId ticket;
  std::int64_t steps = 0;
  std::optional<Energies> energies;
  /// One for each time that the core started or resumed; the latest kMaxSeeds of them.
  std::vector<std::int64_t> seeds;
  /// What computed it, such as "OpenMM 8.6.1, CUDA, mixed".
  std::optional<std::string> engine;
  std::vector<FileRef> files;
  std::optional<std::string> failure;
  /// The latest failure of its core, for a unit that was not given up as failed.
  std::optional<std::string> trouble;
};

inline constexpr std::size_t kMaxSeeds = 100;

/// A server's word that it holds a result durably. Signed by that server.
struct Receipt {
  static constexpr std::string_view kRecord = "receipt";

  TicketId ticket;
  Hash manifest;
  std::string server;
  Time accepted_at;
  /// The steps that count: 0 for a unit that failed or was only released.
  std::int64_t steps = 0;
  std::int64_t points = 0;
  /// Why no bonus applied.
  std::optional<std::string> no_bonus;
  /// A collector has fetched the result from its origin, to keep a second copy.
  std::optional<bool> is_copy;
};

/// A result is refused for good, by its origin or, once that is retired, by a collector.
struct Refusal {
  static constexpr std::string_view kRecord = "refusal";

  TicketId ticket;
  Hash manifest;
  std::string server;
  Time refused_at;
  /// For programs; docs/developers/protocol.md lists them.
  std::string code;
  std::string reason;
};

enum class Outcome : std::uint8_t { used, not_needed, invalid, unknown };
BOOST_DESCRIBE_ENUM(Outcome, used, not_needed, invalid)

/// How far a used result has been shown to be honest. A suspect awaits a rerun.
enum class Verified : std::uint8_t { checks, diffusion, suspect, rerun, stretch, whole, unknown };
BOOST_DESCRIBE_ENUM(Verified, checks, diffusion, suspect, rerun, stretch, whole)

/// What the origin made of a result.
struct Verdict {
  static constexpr std::string_view kRecord = "verdict";

  TicketId ticket;
  Hash manifest;
  Time judged_at;
  Outcome outcome = Outcome::used;
  std::optional<std::string> reason;
  /// Without it, by the checks alone.
  std::optional<Verified> verified;
  /// The start of the stretch that is to be replayed, which the host is asked to send.
  std::optional<Hash> wanted_state;
};

/// A server's word that it no longer has the files that it gave a receipt for. The credit stands.
struct Loss {
  static constexpr std::string_view kRecord = "loss";

  TicketId ticket;
  Hash manifest;
  std::string server;
  Time noticed_at;
};

struct ResultFile {
  TicketId ticket;
  /// "frames" or "state".
  std::string name;
  /// For a sealed ticket, whose manifest no database has.
  std::optional<FileRef> sealed;
};

/// What other servers read of a change that staff have made on a work server, which signs it. Only
/// that server reads the rest, as a StaffChange, if it has lost its disk.
struct ChangeHeading {
  static constexpr std::string_view kRecord = "staff-change";

  std::string origin;
  std::optional<ProjectId> project;
  /// The files of the project's new runs.
  std::vector<FileRef> inputs;
  /// An export has these, and servers no longer need them.
  std::vector<ResultFile> archived;
  /// A backup has every result that the origin accepted before this.
  std::optional<Time> backed_up_to;
  /// No server needs any file of the project.
  std::optional<bool> removes_project;
};

/// The ticket that a record of any type is about, if any.
std::optional<TicketId> ticket_of(const Envelope& record);

}  // namespace foldpost
