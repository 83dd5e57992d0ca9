#pragma once

// Changes to a project's trajectories. They wait in a queue and are made a few hundred trajectories
// at a time, so that millions do not hold up the writer.

#include "common/protocol/steering_messages.hpp"
#include "common/server/database/transaction.hpp"

namespace foldpost {

enum class EditKind : std::uint8_t { add, extend, halt, restart };
BOOST_DESCRIBE_ENUM(EditKind, add, extend, halt, restart)

struct TrajectoryEdit {
  EditKind kind = EditKind::add;
  std::int64_t run = 0;
  std::int64_t first_clone = 0;
  std::int64_t clones = 1;
  /// To add, their length, and to extend, how many more.
  std::optional<std::int64_t> steps;
  /// To halt.
  std::optional<Halt> why;
  /// To restart: the gen that draws new velocities.
  std::optional<std::int64_t> redraw_gen;
  /// To add: where they start, if not at their run's state.
  std::optional<FileRef> start;
};

namespace trajectory_edits {

void queue(Transaction& tx, const ProjectId& project, const std::vector<TrajectoryEdit>& edits);
/// False if none is left.
bool make_some(Transaction& tx, const ProjectId& project);
bool are_pending(Transaction& tx, const ProjectId& project);
std::vector<ProjectId> projects_pending(Transaction& tx);
/// The halts and restarts that would leave fresh trajectories as the project's are.
std::vector<TrajectoryEdit> those_in_force(Transaction& tx, const ProjectId& project);

}  // namespace trajectory_edits
}  // namespace foldpost
