#pragma once

// What a staff key that is limited to one budget group may touch.

#include "common/protocol/budget_messages.hpp"
#include "common/protocol/project.hpp"
#include "common/server/staff/staffer.hpp"
#include "work_server/budgets/tree.hpp"

namespace foldpost {

/// Whether `group` is the key's own, or lies below it. Any is, for a key with no limit.
bool may_work_in(const BudgetTree& tree, const Staffer& staffer, const std::string& group);

// These answer 403.

/// Without it, the key can do nothing on this server.
void require_own_group(Transaction& tx, const Staffer& staffer);
/// `what` is the thing in `group`: "the project villin".
void require_reach(Transaction& tx, const Staffer& staffer, const std::string& group,
                   std::string_view what);
void require_placement(Transaction& tx, const Staffer& staffer, const ProjectSettings& project,
                       bool asks_unbudgeted);
void require_removable(Transaction& tx, const Staffer& staffer, const Directory& directory,
                       const std::string& name);
/// A limited key may divide its group's budget among subgroups, but never add to it.
void require_subgroup(Transaction& tx, const Staffer& staffer, const Directory& directory,
                      const std::string& name, const GroupChange& change);

}  // namespace foldpost
