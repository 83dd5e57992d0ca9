#pragma once

// The budget tree, in the database. A change that would spoil it throws BadInput.

#include "common/budgets/tree.hpp"
#include "common/server/database/transaction.hpp"

namespace foldpost::groups {

BudgetTree load(Transaction& tx);
/// A group that is new starts at the top, with one share.
void change(Transaction& tx, const std::string& name, const GroupChange& change);
/// Finished projects do not count.
void require_no_project(Transaction& tx, const std::string& name);
/// It must have no subgroup.
void remove(Transaction& tx, const std::string& name);

}  // namespace foldpost::groups
