#include "work_server/issuing/blame.hpp"

#include <spdlog/spdlog.h>

#include "work_server/issuing/failing_devices.hpp"
#include "work_server/projects/failed_units.hpp"
#include "work_server/projects/projects.hpp"
#include "work_server/projects/trajectories.hpp"

namespace foldpost::blame {
namespace {

constexpr std::int64_t kDonorsToHold = 3;
constexpr std::int64_t kFailuresToHold = kDonorsToHold * failing_devices::kFailuresOfOneProject;

}  // namespace

void note_failure(Transaction& tx, const Ticket& ticket, Time at) {
  const ProjectId& project = ticket.unit.project;
  const bool has_worked = trajectories::has_used_any(tx, project);
  failing_devices::note_failure(tx, ticket, has_worked, at);
  if (has_worked) return;
  const auto tally = failing_devices::tally_of(tx, project);
  // A few bad devices fail long before the many good ones finish.
  const bool is_broken =
      tally.donors >= kDonorsToHold &&
      tally.failures >= std::max(kFailuresToHold, projects::queue_of(tx, project).out);
  if (!is_broken || !projects::set_held(tx, project, true)) return;
  tx.after_commit([name = ticket.unit.project_name, tally] {
    spdlog::warn("the project {} is held: {} units have failed for {} donors, and none has passed",
                 name, tally.failures, tally.donors);
  });
}

void note_pass(Transaction& tx, const Ticket& ticket, Time at) {
  failing_devices::note_pass(tx, ticket, at);
  // A held project has no later gens.
  if (ticket.unit.gen == 0) projects::note_first_pass(tx, ticket.unit.project);
}

void excuse_device(Transaction& tx, const Ticket& ticket) {
  // Otherwise the failure counts against the project, which would lose one trajectory after
  // another.
  if (trajectories::has_used_any(tx, ticket.unit.project)) failing_devices::excuse(tx, ticket);
}

std::optional<std::string> why_held(Transaction& tx, const ProjectId& project) {
  const auto queue = projects::queue_of(tx, project);
  if (queue.is_held) {
    return "it is held, as it has failed on several devices and passed on none: mend it and add it "
           "again, or try it once more with 'foldpost project resume'";
  }
  if (queue.is_over_quota) {
    return "its group has reached its disk quota: export and archive results, or have staff raise "
           "it "
           "with 'foldpost budget set --disk-quota'";
  }
  if (queue.lacks_inputs)
    return "one of its input files is missing or damaged, and the server is looking for a good "
           "copy";
  if (queue.ready > 0 && queue.width && queue.out >= *queue.width) {
    return fmt::format("it is new, so only {} may be out until more have passed",
                       count_of(*queue.width, "unit"));
  }
  if (queue.out > 0 || trajectories::has_used_any(tx, project)) return std::nullopt;
  const auto devices = failing_devices::tally_of(tx, project).rested_devices;
  if (devices == 0) return std::nullopt;
  return fmt::format(
      "it is held back from {} on which it keeps failing, and has passed on no other",
      count_of(devices, "device"));
}

void release_project(Transaction& tx, const ProjectId& project) {
  if (!trajectories::has_used_any(tx, project)) failed_units::excuse_all(tx, project);
  failing_devices::forget_project(tx, project);
  projects::set_held(tx, project, false);
}

}  // namespace foldpost::blame
