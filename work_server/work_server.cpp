#include "work_server/work_server.hpp"

#include <set>

#include "common/server/audit.hpp"
#include "common/server/intake/result_queue.hpp"
#include "work_server/group_access.hpp"
#include "work_server/project_notes.hpp"
#include "work_server/projects/projects.hpp"
#include "work_server/projects/trajectories.hpp"
#include "work_server/recovery/recovery.hpp"
#include "work_server/scheduling/groups.hpp"
#include "work_server/scheduling/heartbeats.hpp"
#include "work_server/scheduling/open_tickets.hpp"
#include "work_server/staff_api.hpp"

namespace foldpost {

WorkServer::WorkServer(Node& node)
    : node_(node),
      scheduler_(node.folder.settings.budget_window, node.folder.settings.heartbeat_interval,
                 node.clock.now()),
      budget_page_(scheduler_, node.clock),
      issuer_(node, scheduler_),
      validator_(node),
      recovery_(run_recovery, std::ref(node), std::bind_front(recover_ticket, std::ref(node))) {
  // For the projects of an earlier release.
  node.database.transact_here([&](Transaction& tx) { publish_project_notes(tx, node); });
}

void WorkServer::add_routes(net::Router& router) {
  router.add("POST", route::kTickets, std::bind_front(&WorkServer::post_ticket, this));
  router.add("POST", route::kHeartbeats, std::bind_front(&WorkServer::post_heartbeat, this));
  add_project_routes(router, node_, scheduler_);
  add_steering_routes(router, node_, scheduler_);
  add_archive_route(router, node_);
  add_budget_routes(router, node_, scheduler_);
  add_host_routes(router, node_, scheduler_);
}

web::RolePages WorkServer::pages() {
  return {{.path = "/budgets",
           .title = "Budgets",
           .form = work_templates().at("budgets.html"),
           .values = std::bind_front(&BudgetPage::values, &budget_page_)}};
}

Task<net::Response> WorkServer::post_ticket(net::Request& request) {
  node_.gate.pace(request);
  const auto asked = co_await node_.gate.read<WorkRequest>(request);
  co_return net::json_response(co_await issuer_.issue(request.caller(), asked.message));
}

Task<net::Response> WorkServer::post_heartbeat(net::Request& request) {
  const PublicKey host = request.caller();
  const auto beat = co_await node_.gate.read<Heartbeat>(request);
  request.about = fmt::format("ticket {}: ", beat.message.ticket);
  co_return net::json_response(co_await take_heartbeat(node_, scheduler_, host, beat.message));
}

void WorkServer::add_status(Transaction& tx, ServerStatus& status) {
  status.tickets_out = open_tickets::count_unexpired(tx);
  status.awaiting_verdict = result_queue::count_waiting(tx);
  for (auto& project : projects::list(tx)) status.projects.push_back(std::move(project.name));
}

void WorkServer::limit_status(Transaction& tx, const Staffer& staffer, ServerStatus& status) {
  const BudgetTree tree = groups::load(tx);
  status.projects.clear();
  for (auto& project : projects::list(tx)) {
    if (may_work_in(tree, staffer, projects::settings(tx, project.id).budget))
      status.projects.push_back(std::move(project.name));
  }
}

void WorkServer::audit(Transaction& tx, AuditReport& report) {
  std::set<Hash> read;
  for (const auto& project : projects::list(tx)) {
    for (const RunSpec& run : projects::runs(tx, project.id)) {
      for (const FileRef& file : run.files()) {
        if (read.insert(file.sha256).second) {
          audit_file(tx, node_.blobs, file, "project " + project.name, report);
        }
      }
    }
  }
  for (auto& problem : trajectories::find_broken(tx)) report.add_problem(std::move(problem));
}

}  // namespace foldpost
