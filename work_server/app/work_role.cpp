#include "work_server/app/work_role.hpp"

#include <set>

#include "common/delivery/second_copy.hpp"
#include "common/server/intake/result_queue.hpp"
#include "common/server/monitoring/audit.hpp"
#include "common/server/pruning/pruner.hpp"
#include "work_server/api/group_access.hpp"
#include "work_server/issuing/open_tickets.hpp"
#include "work_server/issuing/single_copies.hpp"
#include "work_server/projects/projects.hpp"
#include "work_server/projects/trajectories.hpp"
#include "work_server/scheduling/groups.hpp"
#include "work_server/sealing/own_tickets.hpp"
#include "work_server/steering/last_backup.hpp"

namespace foldpost {

void WorkRole::add_status(Transaction& tx, ServerStatus& status) {
  status.tickets_out = open_tickets::count_unexpired(tx);
  status.awaiting_verdict = result_queue::count_waiting(tx);
  status.unchecked = result_queue::unchecked(tx).results;
  status.one_copy = single_copies::count(tx);
  status.disk_by_project = disk_of_projects(tx);
  status.disk_by_group = parts_.quotas.of_groups(tx, groups::load(tx));
  for (auto& project : projects::list(tx)) status.projects.push_back(std::move(project.name));
}

void WorkRole::add_warnings(Transaction& tx, std::vector<Warning>& warnings) {
  constexpr Duration kTimeToCopy = 15min;
  // A server with no collector has a warning for that.
  if (const auto oldest = single_copies::oldest(tx);
      oldest && parts_.clock.now() - *oldest > kTimeToCopy &&
      !collectors_of(*parts_.self.directory.current(), parts_.self.name).empty()) {
    warnings.emplace_back(
        Trouble::one_copy,
        fmt::format(
            "results have had only one copy since {}: look at its collectors, or back it up",
            describe(*oldest)));
  }
  constexpr Duration kTimeToBackUp = 7 * 24h;
  const auto backed_up_at = last_backup::began_at(tx);
  if (const auto since = backed_up_at.or_else([&] { return projects::first_added_at(tx); });
      since && parts_.clock.now() - *since > kTimeToBackUp) {
    warnings.emplace_back(Trouble::old_backup,
                          fmt::format("{}: run 'foldpost backup'",
                                      backed_up_at ? "its last backup is from " + describe(*since)
                                                   : "it has no backup on record"));
  }
  constexpr Duration kTimeToSeal = 30 * 24h;
  if (const auto week = journal_table::next_week(tx, parts_.self.name, 0);
      week && *week <= last_week_before(parts_.clock.now(), parts_.history + kTimeToSeal)) {
    warnings.emplace_back(Trouble::unsealed,
                          fmt::format("tickets from before {} are not sealed yet, so every "
                                      "database keeps them: look at its collectors and its log",
                                      describe(end_of_week(*week))));
  }
  if (parts_.newcomers.are_hoarding()) {
    warnings.emplace_back(
        Trouble::hoarding,
        "new hosts hold many tickets and send no heartbeats, as hoarders do: 'foldpost release "
        "--silent' frees their units");
  }
}

void WorkRole::clean_up(const std::stop_token& stop) {
  parts_.steering.finish_all(stop);
  parts_.remover.finish_all(stop);
  parts_.unused.remove_expired(stop);
}

void WorkRole::prune(Transaction& tx, const seals::Listed& listed, const Segment& local,
                     const Segment& sealed) {
  if (listed.seal.origin == parts_.self.name)
    prune_own_tickets(tx, listed.seal.week, local, sealed, parts_.clock.now());
}

void WorkRole::limit_status(Transaction& tx, const StaffMember& member, ServerStatus& status) {
  const BudgetTree tree = groups::load(tx);
  status.projects.clear();
  const auto is_outside = [&](const auto& each) { return !may_work_in(tree, member, each.group); };
  std::erase_if(status.disk_by_project, is_outside);
  std::erase_if(status.disk_by_group, is_outside);
  for (auto& project : projects::list(tx)) {
    if (may_work_in(tree, member, projects::settings(tx, project.id).budget))
      status.projects.push_back(std::move(project.name));
  }
}

void WorkRole::audit(Transaction& tx, AuditReport& report) {
  std::set<Hash> read;
  for (const auto& project : projects::list(tx)) {
    for (const RunSpec& run : projects::runs(tx, project.id)) {
      for (const FileRef& file : run.files()) {
        if (read.insert(file.sha256).second) {
          audit_file(tx, parts_.blobs, file, "project " + project.name, report);
        }
      }
    }
  }
  for (auto& problem : trajectories::find_broken(tx)) report.add_problem(std::move(problem));
}

}  // namespace foldpost
