#pragma once

// The projects whose files no server needs.

#include "common/server/database/database.hpp"
#include "common/server/store/blob_store.hpp"

namespace foldpost::removed_projects {

void add(Transaction& tx, const ProjectId& project);
bool has(Transaction& tx, const ProjectId& project);
std::vector<ProjectId> unfinished(Transaction& tx);
/// The last part of a removal: gives up the project's inputs. Blocks.
void finish(Database& database, BlobStore& blobs, const ProjectId& project);

}  // namespace foldpost::removed_projects
