#include "work_server/budgets/report.hpp"
#include "work_server/group_access.hpp"
#include "work_server/scheduling/groups.hpp"
#include "work_server/staff_api.hpp"

namespace foldpost {
namespace {

using net::Request;
using net::Response;

Task<Response> get_budgets(Node& node, SharedScheduler& scheduler, Request& request) {
  std::ignore = node.require_any_staff(request);
  co_return co_await node.disk_workers.run([&] {
    return net::json_response(scheduler.with([&](Scheduler& locked) {
      locked.tick(node.clock.now());
      return report_budgets(locked);
    }));
  });
}

Task<Response> patch_budget(Node& node, SharedScheduler& scheduler, Request& request) {
  const Staffer staffer = node.require_any_staff(request);
  const auto change = decode<GroupChange>(co_await request.read_body(kMaxMessageBytes));
  co_await node.database.transact([&](Transaction& tx) {
    require_subgroup(tx, staffer, *node.directory.current(), request.captures[0], change);
    groups::change(tx, request.captures[0], change);
    staffer.record(tx,
                   fmt::format("set the budget of {}: {}", request.captures[0], encode(change)));
    scheduler.reload(tx, std::nullopt, node.clock.now());
  });
  co_return co_await get_budgets(node, scheduler, request);
}

Task<Response> delete_budget(Node& node, SharedScheduler& scheduler, Request& request) {
  const Staffer staffer = node.require_any_staff(request);
  co_await node.database.transact([&](Transaction& tx) {
    require_removable(tx, staffer, *node.directory.current(), request.captures[0]);
    groups::remove(tx, request.captures[0]);
    staffer.record(tx, "removed the budget of " + request.captures[0]);
    scheduler.reload(tx, std::nullopt, node.clock.now());
  });
  co_return co_await get_budgets(node, scheduler, request);
}

}  // namespace

void add_budget_routes(net::Router& router, Node& node, SharedScheduler& scheduler) {
  router.add("GET", route::kBudgets,
             std::bind_front(get_budgets, std::ref(node), std::ref(scheduler)));
  router.add("PATCH", route::kBudget,
             std::bind_front(patch_budget, std::ref(node), std::ref(scheduler)));
  router.add("DELETE", route::kBudget,
             std::bind_front(delete_budget, std::ref(node), std::ref(scheduler)));
}

}  // namespace foldpost
