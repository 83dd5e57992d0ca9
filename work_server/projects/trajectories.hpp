#pragma once

// Trajectories in the database: their heads, who has them, and their chains of units.

#include "common/protocol/staff_messages.hpp"
#include "common/protocol/steering_messages.hpp"
#include "common/server/database/transaction.hpp"

namespace foldpost::trajectories {

/// Where a trajectory's next unit starts.
struct Head {
  std::int64_t run = 0;
  std::int64_t clone = 0;
  std::int64_t gen = 0;
  std::int64_t step = 0;
  std::int64_t last_step = 0;
  Hash state;
  std::int64_t state_size = 0;
  /// Staff have asked for new ones.
  bool redraws_velocities = false;
};

/// The state that the ticket's unit starts from.
const Hash& start_of(const Ticket& ticket);

struct Clones {
  ProjectId project;
  std::int64_t run = 0;
  std::int64_t first = 0;
  std::int64_t count = 0;
};
void add(Transaction& tx, const Clones& clones, std::int64_t steps, const FileRef& start);
/// Of the trajectory that `unit` belongs to.
std::optional<Head> head_of(Transaction& tx, const Unit& unit);

/// Those that lag most, in order. One whose ticket has timed out is ready only if `reissue` is set.
std::vector<Head> next_ready(Transaction& tx, const ProjectId& project, bool reissue,
                             std::int64_t count);
/// The first such among a thousand trajectories of those runs.
std::optional<Head> next_ready_of_runs(Transaction& tx, const ProjectId& project,
                                       const std::vector<std::int64_t>& runs, bool reissue);

/// Keeps the trajectory for a new ticket, until its timeout. False if it is not ready at that head.
bool claim(Transaction& tx, const Ticket& ticket);
/// Keeps the trajectory for `ticket` until `until`, if its head is still the ticket's start and no
/// ticket has it for longer.
void reserve(Transaction& tx, const Ticket& ticket, Time until);
/// For one timeout more, counted from now if the reservation has already run out.
void extend_reservation(Transaction& tx, const Ticket& ticket, Time now);
/// False if the ticket did not have it.
bool release(Transaction& tx, const Ticket& ticket);
/// Frees those whose time is up, unless their result is here and waits for its first check. Gives
/// the tickets, and their projects.
std::vector<std::tuple<TicketId, ProjectId>> release_overdue(Transaction& tx, Time now);

/// Tests that the head is the ticket's start, and moves it to the result's end. False if it is not.
bool advance(Transaction& tx, const Ticket& ticket, const Signed<Manifest>& manifest, Time now,
             bool energy_checked);

/// Moves the links of these tickets to sealed_units.
void seal(Transaction& tx, const std::vector<TicketId>& tickets);
/// For those of them that are links, and not sealed: whether their energy was recomputed.
std::map<TicketId, bool> energy_checks(Transaction& tx, const std::vector<TicketId>& tickets);

std::vector<TrajectoryStatus> list_from(Transaction& tx, const ProjectId& project, std::int64_t run,
                                        std::int64_t clone, std::int64_t count);
/// No unit is sealed sooner after it was used.
inline constexpr Duration kLeastAgeToSeal = 7 * 24h;
/// Only those that have had a failure, or may have had a unit used at `since` or later.
std::vector<TrajectoryStatus> list_with_news(Transaction& tx, const ProjectId& project,
                                             std::int64_t run, std::int64_t clone, Time since,
                                             Time now, std::int64_t count);
/// Gives their tickets.
std::vector<TicketId> remove_some_units(Transaction& tx, const ProjectId& project);
/// Once it has no units. False if none was left.
bool remove_some(Transaction& tx, const ProjectId& project);
std::int64_t count_units(Transaction& tx, const ProjectId& project);

void extend(Transaction& tx, const Clones& clones, std::int64_t steps);
/// A result that is on its way is still used.
void halt(Transaction& tx, const ProjectId& project, std::int64_t run, std::int64_t clone,
          Halt why);
void restart(Transaction& tx, const ProjectId& project, std::int64_t run, std::int64_t clone,
             std::optional<std::int64_t> redraw_gen);
struct Steered {
  std::int64_t run = 0;
  std::int64_t clone = 0;
  std::optional<Halt> halted;
  std::optional<std::int64_t> redraw_gen;
};
std::vector<Steered> steered(Transaction& tx, const ProjectId& project);
/// Why the unit's host should hand it back, if its project or its trajectory has been stopped.
std::optional<std::string> why_unwanted(Transaction& tx, const Unit& unit);

struct RunProgress {
  std::int64_t run = 0;
  std::int64_t steps_done = 0;
  std::int64_t steps_total = 0;
  std::int64_t recent_steps = 0;
  std::int64_t units_used = 0;
  std::int64_t units_out = 0;
  std::int64_t trajectories = 0;
  std::int64_t complete = 0;
  std::int64_t stopped = 0;
  std::int64_t set_aside = 0;
};
/// Steps are recent if their units were used at `since` or later.
std::vector<RunProgress> progress_of_runs(Transaction& tx, const ProjectId& project, Time since);

/// Whether the ticket's result is a link in a chain.
bool has_used(Transaction& tx, const TicketId& ticket);
/// Whether a used result started where the ticket does.
bool has_passed(Transaction& tx, const Ticket& ticket);
bool has_used_any(Transaction& tx, const ProjectId& project);
/// The manifest of a ticket's result that is a link in one of the project's chains, and whether it
/// is the last link.
std::optional<std::tuple<Hash, bool>> find_used(Transaction& tx, const ProjectId& project,
                                                const TicketId& ticket);

/// Describes each trajectory whose head is not the end of its chain, each unit with no result, and
/// each project whose queue is miscounted.
std::vector<std::string> find_broken(Transaction& tx);

/// The units that have gone on from the ticket's, if it was used.
std::vector<TicketId> tickets_after(Transaction& tx, const Ticket& ticket);
/// If that result is in the chain, it and all after it leave, and its start is the head again.
/// Says whether it was.
bool rewind(Transaction& tx, const Ticket& ticket, const Hash& manifest, Time now);
/// So that the next export looks at its earlier units again.
void note_revised(Transaction& tx, const Unit& unit, Time now);
/// Whether `donor` has had the unit after this one, and so this one's end state.
bool has_continued(Transaction& tx, const Unit& unit, const PublicKey& donor);

}  // namespace foldpost::trajectories
