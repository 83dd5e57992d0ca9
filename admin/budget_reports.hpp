#pragma once

// What the budget and host commands print for people.

#include "common/protocol/budget_messages.hpp"
#include "work_server/simulation/scenario.hpp"

namespace foldpost {

void print(const BudgetReport& report);
void print(const HostList& hosts);
void print(const simulation::Figures& figures);

}  // namespace foldpost
