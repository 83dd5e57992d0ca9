#include "work_server/group_access.hpp"

#include "common/protocol/names.hpp"
#include "work_server/projects/projects.hpp"
#include "work_server/scheduling/groups.hpp"

namespace foldpost {
namespace {

BudgetTree tree_with_own_group(Transaction& tx, const Staffer& staffer) {
  BudgetTree tree = groups::load(tx);
  if (!tree.find(staffer.group.value_or(""))) {
    staffer.refuse(
        "this server has no such group: staff with no limit make it with 'foldpost budget set'");
  }
  return tree;
}

}  // namespace

bool may_work_in(const BudgetTree& tree, const Staffer& staffer, const std::string& group) {
  if (!staffer.group) return true;
  auto place = tree.find(group);
  while (place && tree.groups()[*place].name != staffer.group) place = tree.parent(*place);
  return place.has_value();
}

void require_own_group(Transaction& tx, const Staffer& staffer) {
  if (staffer.group) tree_with_own_group(tx, staffer);
}

void require_reach(Transaction& tx, const Staffer& staffer, const std::string& group,
                   std::string_view what) {
  if (!staffer.group || may_work_in(tree_with_own_group(tx, staffer), staffer, group)) return;
  staffer.refuse(fmt::format("{} is outside it", what));
}

void require_placement(Transaction& tx, const Staffer& staffer, const ProjectSettings& project,
                       bool asks_unbudgeted) {
  require_reach(tx, staffer, project.budget, "the group " + project.budget);
  if (!staffer.group || !asks_unbudgeted) return;
  const BudgetTree tree = groups::load(tx);
  for (auto place = tree.find(*staffer.group); place; place = tree.parent(*place)) {
    if (tree.groups()[*place].cap.of(1)) staffer.refuse("unbudgeted work would get round its cap");
  }
}

void require_removable(Transaction& tx, const Staffer& staffer, const Directory& directory,
                       const std::string& name) {
  require_subgroup(tx, staffer, directory, name, {});
  if (staffer.group && projects::any_names_group(tx, name)) {
    staffer.refuse(
        fmt::format("the projects in {} would be out of its reach: move them first", name));
  }
}

void require_subgroup(Transaction& tx, const Staffer& staffer, const Directory& directory,
                      const std::string& name, const GroupChange& change) {
  if (!staffer.group) return;
  check_identifier("a group's name", name);
  const BudgetTree tree = tree_with_own_group(tx, staffer);
  if (name == staffer.group) staffer.refuse("a group cannot change its own budget");
  if (tree.find(name)) {
    if (!may_work_in(tree, staffer, name))
      staffer.refuse(fmt::format("the group {} is outside it", name));
  } else if (!name.starts_with(*staffer.group + '.') ||
             std::ranges::contains(directory.staff, name, &StaffEntry::group)) {
    // Any other name may one day be given to somebody else, whose projects would land in here.
    staffer.refuse(
        fmt::format("a new subgroup needs a name of its own that begins '{}.'", *staffer.group));
  } else if (!change.parent) {
    staffer.refuse(fmt::format("it has no subgroup {}: to make one, give --parent", name));
  }
  if (change.parent && !may_work_in(tree, staffer, *change.parent))
    staffer.refuse("a subgroup must stay inside it");
  if (change.floor) staffer.refuse("a floor is taken from every group");
}

}  // namespace foldpost
