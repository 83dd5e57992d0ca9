#include "work_server/scheduling/disk_quotas.hpp"

#include "common/base/quantities.hpp"
#include "common/net/http_error.hpp"
#include "work_server/projects/projects.hpp"
#include "work_server/scheduling/groups.hpp"

namespace foldpost {
namespace {

/// S3 has no size of its own.
constexpr std::int64_t kAssumedStoreBytes = 2'000'000'000'000;

struct ProjectUse {
  ProjectId id;
  ProjectDisk stored;
  /// For the results that are out, and for its trajectories' rows.
  std::int64_t reserved = 0;
};

std::vector<ProjectUse> read_uses(Transaction& tx) {
  return tx.rows_as<ProjectUse>(R"sql(
      SELECT id, name, settings ->> 'budget',
        coalesce((SELECT bytes FROM project_disk WHERE project = id), 0)
          + coalesce((SELECT bytes FROM project_inputs WHERE project = id), 0),
        300 * (ready + out) + out * coalesce((SELECT coalesce(result_bytes, transfer_bytes) FROM project_costs WHERE project = id), 0)
      FROM projects JOIN project_queues ON project = id
      WHERE id NOT IN (SELECT project FROM removed_projects) ORDER BY 4 DESC, name)sql");
}

/// The first of `group` and those above it that has no room for `bytes` more.
std::optional<GroupDisk> find_full(const BudgetTree& tree, const std::vector<GroupDisk>& quotas,
                                   const std::string& group, std::int64_t bytes) {
  for (auto place = tree.find(group); place; place = tree.parent(*place)) {
    const auto its = std::ranges::find(quotas, tree.groups()[*place].name, &GroupDisk::group);
    if (its != quotas.end() && its->bytes + bytes > its->quota) return *its;
  }
  return std::nullopt;
}

}  // namespace

std::vector<GroupDisk> DiskQuotas::of_groups(Transaction& tx, const BudgetTree& tree) const {
  std::set<std::string> limited;
  const auto listed = directory.current();
  for (const StaffEntry& person : listed->staff) {
    if (person.group && !person.removed()) limited.insert(*person.group);
  }
  const auto has_quota = [&](const Group& group) {
    return group.disk_quota || limited.contains(group.name);
  };
  if (std::ranges::none_of(tree.groups(), has_quota)) return {};

  std::vector<std::int64_t> own(tree.size());
  const auto add = [&](const std::string& group, std::int64_t bytes) {
    if (const auto place = tree.find(group)) own[*place] += bytes;
  };
  for (const ProjectUse& use : read_uses(tx))
    add(use.stored.group, use.stored.bytes + use.reserved);
  tx.for_each<std::string, std::int64_t>(
      add, "SELECT budget, sum(bytes) FROM group_uploads GROUP BY budget");
  const std::int64_t store_bytes =
      folder.settings.store ? kAssumedStoreBytes
                            : static_cast<std::int64_t>(fs::space(folder.blobs()).capacity);
  const std::int64_t by_default = store_bytes / 2 / std::max<std::int64_t>(std::ssize(limited), 1);
  std::vector<GroupDisk> quotas;
  for (const auto& [group, bytes] : std::views::zip(tree.groups(), tree.totals(std::move(own)))) {
    if (has_quota(group))
      quotas.emplace_back(group.name, bytes, group.disk_quota.value_or(by_default));
  }
  return quotas;
}

void DiskQuotas::enforce(Transaction& tx, Time now) const {
  tx.execute("DELETE FROM group_uploads WHERE at < $1", now - folder.settings.retention - 24h);
  const BudgetTree tree = groups::load(tx);
  const auto quotas = of_groups(tx, tree);
  std::vector<ProjectId> over;
  if (std::ranges::any_of(quotas, &GroupDisk::is_full)) {
    for (const ProjectUse& use : read_uses(tx)) {
      if (find_full(tree, quotas, use.stored.group, 1)) over.push_back(use.id);
    }
  }
  projects::set_over_quota(tx, over);
}

void DiskQuotas::require_room(Transaction& tx, const std::string& group, std::int64_t bytes) const {
  const BudgetTree tree = groups::load(tx);
  if (const auto full = find_full(tree, of_groups(tx, tree), group, bytes)) {
    throw HttpError(
        Status::forbidden,
        "the group {} has taken {} of its disk quota of {}, and has no room for this: export and "
        "archive "
        "results, or have staff with no limit raise it with 'foldpost budget set --disk-quota'",
        full->group, describe_bytes(full->bytes), describe_bytes(full->quota));
  }
}

void DiskQuotas::admit_upload(Transaction& tx, const std::string& group, const FileRef& file,
                              Time now) const {
  tx.execute("DELETE FROM group_uploads WHERE hash = $1 AND bytes <= $2", file.sha256, file.size);
  require_room(tx, group, file.size);
  tx.execute(
      "INSERT INTO group_uploads SELECT $1, $2, $3, $4 WHERE NOT is_owned($1) ON CONFLICT DO "
      "NOTHING",
      file.sha256, group, file.size, now);
}

std::vector<ProjectDisk> disk_of_projects(Transaction& tx) {
  return {std::from_range, read_uses(tx) | std::views::transform(&ProjectUse::stored)};
}

void count_new_inputs(Transaction& tx, const ProjectId& project,
                      const std::vector<FileRef>& files) {
  tx.execute(R"sql(
      WITH files AS (SELECT DISTINCT decode(sha256, 'hex') AS file, size FROM json_to_recordset($2) AS (sha256 text, size bigint)),
        taken AS (DELETE FROM group_uploads WHERE hash = ANY (ARRAY(SELECT file FROM files)))
      INSERT INTO project_inputs AS old SELECT $1, coalesce(sum(size), 0) FROM files
      WHERE NOT EXISTS (SELECT FROM file_owners WHERE (hash, owner) = (file, $1) OFFSET 0)
      ON CONFLICT (project) DO UPDATE SET bytes = old.bytes + excluded.bytes)sql",
             project, files);
}

}  // namespace foldpost
