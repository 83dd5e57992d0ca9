#pragma once

// Which results are replayed, and what follows from the answers. Nothing here does any I/O.
// docs/scientists/validation.md gives the reasons for the numbers.

#include "common/crypto/random.hpp"
#include "common/records/chain.hpp"

namespace foldpost::audit_rules {

inline constexpr std::int64_t kMostStretches = 20;
/// After this an audit is given up, and a result is no longer looked back at.
inline constexpr Duration kAuditLasts = 14 * 24h;
/// A replay that no host has had a turn for goes to any that asks.
inline constexpr Duration kOverdueAfter = 6h;
inline constexpr Duration kLongestWait = 90min;

/// How many stretches a unit has. Without `least_steps`, each takes ten minutes or more.
std::int64_t count_stretches(std::int64_t steps, double step_s,
                             std::optional<std::int64_t> least_steps);

/// What audits have shown of a donor.
struct Trust {
  /// Replays that have agreed with it since its last error: one for each tenth of a unit, or less.
  std::int64_t passed = 0;
  bool has_had_whole = false;
  /// How many more results it must return before it has the bonus, and replays others'.
  std::int64_t probation = 0;
  /// How many more of its latest results are to be audited whole.
  std::int64_t to_review = 0;

  static Trust after_error();
  bool operator==(const Trust&) const = default;
};

double chance_of_audit(const Trust& trust, std::int64_t stretches);

/// What can be known of a result before any replay.
struct Evidence {
  std::int64_t end_step = 0;
  /// As its ticket asked for.
  std::int64_t stretches = 1;
  /// Empty unless another donor's device could replay it.
  std::optional<Chain> chain;
  /// As in Checked.
  std::optional<double> spread;
  bool has_spread_too_little = false;
  /// It came back too fast, or its project or a review wants all of it replayed.
  bool needs_whole = false;
  /// It has under half of a full unit's steps, and so shows little of its donor.
  bool is_small = false;
};

/// Where the replay of one stretch gets its starting state.
enum class StartState : std::uint8_t { unit, wanted, held };
BOOST_DESCRIBE_ENUM(StartState, unit, wanted, held)

struct AuditPlan {
  /// Empty for a rerun.
  std::optional<Hash> kind;
  /// From the unit's first to the last that is replayed, and then the one after, if there is one.
  std::vector<Stretch> stretches;
  std::optional<Stretch> next;
  /// A host that does not send the state gains nothing: the replay starts at the unit's start.
  StartState start = StartState::unit;
  /// The host's, for a rerun.
  std::optional<double> spread;
  /// What it adds to Trust::passed.
  std::int64_t passes = 0;

  [[nodiscard]] std::span<const Stretch> replayed() const;
  [[nodiscard]] bool can_be_run() const;
  /// Without the state from its host.
  [[nodiscard]] bool can_start_at_unit() const;
  [[nodiscard]] bool is_whole() const { return kind && !next && start == StartState::unit; }
  /// What a result that passes it has been verified by.
  [[nodiscard]] Verified proof() const;
};

/// Empty if the result is not audited. No host may be able to foresee `random`.
std::optional<AuditPlan> plan_audit(const Evidence& result, const Trust& trust, Random& random);
/// How long until the next replay may be issued. The host has that long to send its state, and
/// cannot have a friend ask at the right moment.
Duration wait_before_replay(Random& random);

/// What a host, or a replay, says of the audited steps.
struct Answer {
  /// Of the end state and the frames. A rerun has only the spread.
  Hash digest;
  /// The series and the globals. A GPU sums energies in no fixed order, so these may differ a
  /// little.
  std::vector<double> rows;
  std::optional<double> spread;
};

enum class Finding : std::uint8_t { needs_replay, passed, withdrawn, undecided };
struct Ruling {
  Finding finding = Finding::needs_replay;
  /// The places of the replays that differ from two answers that agree.
  std::vector<std::size_t> outvoted;
};
/// `failures` counts the replays that gave no answer.
Ruling rule_on(const Answer& host, std::span<const Answer> replays, std::int64_t failures,
               std::string_view precision);

/// Whether replays have shown that a kind of device does not repeat a project's steps.
bool fails_to_repeat(std::int64_t agreed, std::int64_t differed);

/// One other donor's latest result of the same run.
struct Sample {
  std::int64_t steps = 0;
  double value = 0;
};
/// Empty if the samples cannot tell, as for a crystal.
std::optional<bool> has_spread_too_little(const Sample& spread, std::span<const Sample> others);
/// The values are the seconds from the tickets' issue to their receipts, on one model of GPU.
bool is_too_fast(const Sample& time, std::span<const Sample> others);

}  // namespace foldpost::audit_rules
