#include "common/budgets/report.hpp"
#include "work_server/api/group_access.hpp"
#include "work_server/api/routes.hpp"
#include "work_server/scheduling/groups.hpp"

namespace foldpost {

Task<Response> BudgetRoutes::get_budgets(Request& request) const {
  std::ignore = staff.identify(request.caller());
  co_return co_await disk_workers.run([&] {
    return json_response(scheduler.with([&](Scheduler& locked) {
      locked.tick(clock.now());
      return report_budgets(locked, gate.why_closed());
    }));
  });
}

Task<Response> BudgetRoutes::patch_budget(Request& request) const {
  const StaffMember member = staff.identify(request.caller());
  const auto change = decode<GroupChange>(co_await request.read_body(kMaxMessageBytes));
  co_await steering.make(member, [&](Transaction& tx) -> Steering::Decision {
    require_subgroup(tx, member, *staff.directory.current(), request.captures[0], change);
    return {.action = fmt::format("set the budget of {}: {}", request.captures[0], encode(change)),
            .change = {.groups = {{.name = request.captures[0], .change = change}}}};
  });
  co_return co_await get_budgets(request);
}

Task<Response> BudgetRoutes::delete_budget(Request& request) const {
  const StaffMember member = staff.identify(request.caller());
  co_await steering.make(member, [&](Transaction& tx) -> Steering::Decision {
    require_removable(tx, member, *staff.directory.current(), request.captures[0]);
    groups::require_no_project(tx, request.captures[0]);
    return {.action = "removed the budget of " + request.captures[0],
            .change = {.groups = {{.name = request.captures[0]}}}};
  });
  co_return co_await get_budgets(request);
}

void BudgetRoutes::add_to(Router& router) const {
  router.add("GET", route::kBudgets, &BudgetRoutes::get_budgets, *this);
  router.add("PATCH", route::kBudget, &BudgetRoutes::patch_budget, *this);
  router.add("DELETE", route::kBudget, &BudgetRoutes::delete_budget, *this);
}

}  // namespace foldpost
