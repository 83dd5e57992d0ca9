#pragma once

#include "common/budgets/scheduler.hpp"

namespace foldpost {

BudgetReport report_budgets(const Scheduler& scheduler);

/// Empty if the project has no trajectory ready.
std::optional<std::string> why_waiting(const Scheduler& scheduler, const ProjectBook& project);

/// All but what the database knows: drains, and the tickets that it holds.
DeviceReport report_device(const Device& device, Time now);

}  // namespace foldpost
