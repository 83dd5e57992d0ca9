#pragma once

#include "common/budgets/scheduler.hpp"

namespace foldpost {

/// Why the scheduler's server issues no units at all, if that is so.
using Stoppage = std::optional<std::string>;

BudgetReport report_budgets(const Scheduler& scheduler, const Stoppage& stoppage);

/// Empty if the project has no trajectory ready.
std::optional<std::string> why_waiting(const Scheduler& scheduler, const ProjectBook& project,
                                       const Stoppage& stoppage);

/// All but what the database knows: drains, and the tickets that it holds.
DeviceReport report_device(const Device& device, Time now);

}  // namespace foldpost
