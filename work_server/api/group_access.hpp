#pragma once

// What a staff key that is limited to one budget group may touch.

#include "common/budgets/tree.hpp"
#include "common/protocol/budget_messages.hpp"
#include "common/protocol/project.hpp"
#include "common/server/staff/staff_member.hpp"

namespace foldpost {

/// Whether `group` is the key's own, or lies below it. Any is, for a key with no limit.
bool may_work_in(const BudgetTree& tree, const StaffMember& member, const std::string& group);

// These answer 403.

/// Without it, the key can do nothing on this server.
void require_own_group(Transaction& tx, const StaffMember& member);
/// `what` is the thing in `group`: "the project villin".
void require_reach(Transaction& tx, const StaffMember& member, const std::string& group,
                   std::string_view what);
void require_placement(Transaction& tx, const StaffMember& member, const ProjectSettings& project,
                       bool asks_unbudgeted);
void require_removable(Transaction& tx, const StaffMember& member, const Directory& directory,
                       const std::string& name);
/// A limited key may divide its group's budget among subgroups, but never add to it.
void require_subgroup(Transaction& tx, const StaffMember& member, const Directory& directory,
                      const std::string& name, const GroupChange& change);

/// That no run pays more than the group's ceiling, or more than it did with the settings `before`.
void require_fair_credit(Transaction& tx, const StaffMember& member, const ProjectSettings& project,
                         const std::vector<RunSpec>& runs,
                         const std::optional<ProjectSettings>& before = {});

}  // namespace foldpost
