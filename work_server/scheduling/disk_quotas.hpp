#pragma once

#include "common/budgets/tree.hpp"
#include "common/link/directory_file.hpp"
#include "common/protocol/staff_messages.hpp"
#include "common/server/database/transaction.hpp"
#include "common/server/folder/server_folder.hpp"

namespace foldpost {

/// What each project and each group takes of the store, and what a group may take. By default the
/// groups that keys are limited to share half of it equally, and the others have no quota.
struct DiskQuotas {
  const ServerFolder& folder;
  const DirectoryFile& directory;

  /// Only those that have a quota.
  std::vector<GroupDisk> of_groups(Transaction& tx, const BudgetTree& tree) const;
  /// Stops the projects of a group that is full, and lets the others go on.
  void enforce(Transaction& tx, Time now) const;
  /// Answers 403 if `group`, or one above it, has no room for so many more bytes.
  void require_room(Transaction& tx, const std::string& group, std::int64_t bytes) const;
  /// The same, and the file then counts until a project has it, or clean-up has taken it.
  void admit_upload(Transaction& tx, const std::string& group, const FileRef& file, Time now) const;
};

/// Their inputs and results, the largest first.
std::vector<ProjectDisk> disk_of_projects(Transaction& tx);
/// Before the project claims them.
void count_new_inputs(Transaction& tx, const ProjectId& project, const std::vector<FileRef>& files);

}  // namespace foldpost
