#include "work_server/api/group_access.hpp"

#include "common/budgets/fair_credit.hpp"
#include "common/records/names.hpp"
#include "work_server/projects/projects.hpp"
#include "work_server/scheduling/groups.hpp"

namespace foldpost {
namespace {

BudgetTree tree_with_own_group(Transaction& tx, const StaffMember& member) {
  BudgetTree tree = groups::load(tx);
  if (!tree.find(member.group.value_or(""))) {
    member.refuse(
        "this server has no such group: staff with no limit make it with 'foldpost budget set'");
  }
  return tree;
}

}  // namespace

bool may_work_in(const BudgetTree& tree, const StaffMember& member, const std::string& group) {
  if (!member.group) return true;
  auto place = tree.find(group);
  while (place && tree.groups()[*place].name != member.group) place = tree.parent(*place);
  return place.has_value();
}

void require_own_group(Transaction& tx, const StaffMember& member) {
  if (member.group) tree_with_own_group(tx, member);
}

void require_reach(Transaction& tx, const StaffMember& member, const std::string& group,
                   std::string_view what) {
  if (!member.group || may_work_in(tree_with_own_group(tx, member), member, group)) return;
  member.refuse(fmt::format("{} is outside it", what));
}

void require_placement(Transaction& tx, const StaffMember& member, const ProjectSettings& project,
                       bool asks_unbudgeted) {
  require_reach(tx, member, project.budget, "the group " + project.budget);
  if (!member.group || !asks_unbudgeted) return;
  const BudgetTree tree = groups::load(tx);
  for (auto place = tree.find(*member.group); place; place = tree.parent(*place)) {
    if (tree.groups()[*place].cap.of(1)) member.refuse("unbudgeted work would get round its cap");
  }
}

void require_fair_credit(Transaction& tx, const StaffMember& member, const ProjectSettings& project,
                         const std::vector<RunSpec>& runs,
                         const std::optional<ProjectSettings>& before) {
  if (!member.group) return;
  const BudgetTree tree = groups::load(tx);
  std::optional<double> ceiling;
  for (auto place = tree.find(project.budget); place && !ceiling; place = tree.parent(*place))
    ceiling = tree.groups()[*place].credit_ceiling;
  for (const RunSpec& run : runs) {
    const double multiple = multiple_of_fair_credit(project, run.facts);
    if (multiple <= ceiling.value_or(kUsualCreditCeiling) ||
        (before && multiple <= multiple_of_fair_credit(*before, run.facts)))
      continue;
    member.refuse(
        fmt::format("this would pay {:.1f} times the fair credit for its atoms, and the ceiling is "
                    "{:g}: lower --credit or "
                    "--bonus-cap, or have staff with no limit raise it with 'foldpost budget set "
                    "--credit-ceiling'",
                    multiple, ceiling.value_or(kUsualCreditCeiling)));
  }
}

void require_removable(Transaction& tx, const StaffMember& member, const Directory& directory,
                       const std::string& name) {
  require_subgroup(tx, member, directory, name, {});
  if (member.group && projects::any_names_group(tx, name)) {
    member.refuse(
        fmt::format("the projects in {} would be out of its reach: move them first", name));
  }
}

void require_subgroup(Transaction& tx, const StaffMember& member, const Directory& directory,
                      const std::string& name, const GroupChange& change) {
  if (!member.group) return;
  check_identifier("a group's name", name);
  const BudgetTree tree = tree_with_own_group(tx, member);
  if (name == member.group) member.refuse("a group cannot change its own budget");
  if (tree.find(name)) {
    if (!may_work_in(tree, member, name))
      member.refuse(fmt::format("the group {} is outside it", name));
  } else if (!name.starts_with(*member.group + '.') ||
             std::ranges::contains(directory.staff, name, &StaffEntry::group)) {
    // Any other name may one day be given to somebody else, whose projects would land in here.
    member.refuse(
        fmt::format("a new subgroup needs a name of its own that begins '{}.'", *member.group));
  } else if (!change.parent) {
    member.refuse(fmt::format("it has no subgroup {}: to make one, give --parent", name));
  }
  if (change.parent && !may_work_in(tree, member, *change.parent))
    member.refuse("a subgroup must stay inside it");
  if (change.floor) member.refuse("a floor is taken from every group");
  if (change.disk_quota || change.credit_ceiling)
    member.refuse("only staff with no limit set a disk quota or a credit ceiling");
}

}  // namespace foldpost
