#pragma once

// What the budget and host commands print for people.

#include "common/fleet_simulation/scenario.hpp"
#include "common/protocol/budget_messages.hpp"

namespace foldpost {

void print(const BudgetReport& report);
/// A mistyped name would otherwise take a share unnoticed.
void point_out_new_group(const BudgetReport& before, const std::string& group);
void print(const HostList& hosts);
void print(const simulation::Figures& figures);

}  // namespace foldpost
