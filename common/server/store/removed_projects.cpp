#include "common/server/store/removed_projects.hpp"

#include <ranges>

#include "common/server/store/file_owners.hpp"
#include "common/server/store/missing_files.hpp"

namespace foldpost::removed_projects {

void add(Transaction& tx, const ProjectId& project) {
  tx.execute("INSERT INTO removed_projects VALUES ($1) ON CONFLICT DO NOTHING", project);
}

bool has(Transaction& tx, const ProjectId& project) {
  return tx.value<bool>("SELECT EXISTS (SELECT FROM removed_projects WHERE project = $1)", project);
}

std::vector<ProjectId> unfinished(Transaction& tx) {
  return tx.column<ProjectId>("SELECT project FROM removed_projects WHERE NOT is_finished");
}

void finish(Database& database, BlobStore& blobs, const ProjectId& project) {
  constexpr int kFilesInStep = 100;
  const auto inputs =
      database.read_blocking([&](Transaction& tx) { return file_owners::owned_by(tx, project); });
  for (const auto some : inputs | std::views::chunk(kFilesInStep)) {
    const std::vector files(std::from_range, some);
    database.transact_blocking([&](Transaction& tx) {
      file_owners::release(tx, project, files);
      missing_files::remove_unowned(tx);
    });
    file_owners::remove_unowned(database, blobs, files);
  }
  database.transact_blocking([&](Transaction& tx) {
    tx.execute("UPDATE removed_projects SET is_finished = true WHERE project = $1", project);
  });
}

}  // namespace foldpost::removed_projects
