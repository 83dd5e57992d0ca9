#include "work_server/scheduling/groups.hpp"

#include "common/records/names.hpp"
#include "work_server/projects/projects.hpp"

namespace foldpost::groups {

BudgetTree load(Transaction& tx) {
  std::vector<Group> all;
  for (auto& row : tx.rows<std::string, std::optional<std::string>, double, Portion, Portion,
                           std::optional<std::int64_t>, std::optional<double>>(
           "SELECT name, parent, shares, floor, cap, disk_quota, credit_ceiling FROM "
           "budget_groups")) {
    all.push_back(std::make_from_tuple<Group>(std::move(row)));
  }
  return BudgetTree(std::move(all));
}

void change(Transaction& tx, const std::string& name, const GroupChange& change) {
  const BudgetTree tree = load(tx);
  auto all = tree.groups();
  const auto place = tree.find(name);
  if (!place) require_between("the number of groups", all.size() + 1, 1, kMaxGroups);
  Group& group = place ? all[*place] : all.emplace_back(name);
  change.apply_to(group);
  const BudgetTree still_a_tree(all);
  tx.execute(
      "INSERT INTO budget_groups VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT (name)"
      " DO UPDATE SET parent = $2, shares = $3, floor = $4, cap = $5, disk_quota = $6, "
      "credit_ceiling = $7",
      name, group.parent, group.shares, group.floor, group.cap, group.disk_quota,
      group.credit_ceiling);
}

void require_no_project(Transaction& tx, const std::string& name) {
  check_identifier("a group's name", name);
  if (const auto project = projects::find_unfinished_in(tx, name)) {
    throw BadInput(
        "{0} has the unfinished project {1}: move it with 'foldpost project set {1} --budget "
        "GROUP'",
        name, *project);
  }
}

void remove(Transaction& tx, const std::string& name) {
  if (const auto child = tx.find<std::string>(
          "SELECT name FROM budget_groups WHERE parent = $1 ORDER BY name", name)) {
    throw BadInput("{} has the subgroup {}: move or remove that first", name, *child);
  }
  if (tx.change("DELETE FROM budget_groups WHERE name = $1", name) == 0) {
    throw BadInput("there is no group {}: 'foldpost budget show' lists them", name);
  }
}

}  // namespace foldpost::groups
