#include "work_server/steering/project_remover.hpp"

#include "common/server/intake/result_queue.hpp"
#include "common/server/store/file_owners.hpp"
#include "common/server/store/removed_projects.hpp"
#include "work_server/issuing/single_copies.hpp"
#include "work_server/projects/projects.hpp"
#include "work_server/projects/sealed_units.hpp"
#include "work_server/projects/trajectories.hpp"

namespace foldpost {

bool ProjectRemover::remove_some_sealed(const ProjectId& project) const {
  std::map<TicketId, std::vector<FileRef>> files;
  const auto part = database.read_blocking([&](Transaction& tx) {
    auto found = sealed_units::any_part(tx, project);
    for (const TicketId& id : found ? found->tickets : std::vector<TicketId>())
      files[id] = segments.find_sealed(tx, id, server).result_files();
    return found;
  });
  if (!part) return false;
  database.transact_blocking([&](Transaction& tx) {
    if (!sealed_units::remove(tx, project, *part)) return;
    for (const auto& [id, its] : files) file_owners::release(tx, id, its);
  });
  file_owners::remove_unowned(database, blobs,
                              {std::from_range, files | std::views::values | std::views::join});
  return true;
}

bool ProjectRemover::remove_some(const ProjectId& project) const {
  if (remove_some_sealed(project)) return true;
  std::vector<FileRef> released;
  const bool had_more = database.transact_blocking([&](Transaction& tx) {
    const auto tickets = trajectories::remove_some_units(tx, project);
    for (const TicketId& ticket : tickets) {
      single_copies::remove(tx, ticket);
      const auto manifest = result_queue::held_manifest(tx, ticket);
      if (!manifest) continue;
      const auto files = result_queue::files_to_hold(tx, *manifest);
      result_queue::release(tx, ticket, files, clock.now());
      released.append_range(files);
    }
    return !tickets.empty() || sealed_units::any_part(tx, project) ||
           trajectory_edits::make_some(tx, project) || trajectories::remove_some(tx, project) ||
           projects::remove_some_runs(tx, project);
  });
  if (!released.empty()) file_owners::remove_unowned(database, blobs, released);
  return had_more;
}

void ProjectRemover::finish_all(const std::stop_token& stop) const {
  for (const ProjectId& project : database.query_blocking(removed_projects::unfinished)) {
    while (remove_some(project)) {
      if (stop.stop_requested()) return;
    }
    removed_projects::finish(database, blobs, project);
  }
}

}  // namespace foldpost
