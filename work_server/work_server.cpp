#include "work_server/work_server.hpp"

#include <set>

#include "common/server/audit.hpp"
#include "common/server/intake/result_queue.hpp"
#include "work_server/projects/projects.hpp"
#include "work_server/projects/trajectories.hpp"
#include "work_server/scheduling/open_tickets.hpp"
#include "work_server/staff_api.hpp"

namespace foldpost {

WorkServer::WorkServer(Node& node)
    : node_(node),
      heartbeats_(node),
      issuer_(node, std::make_unique<RoundRobin>()),
      validator_(node) {}

void WorkServer::add_routes(net::Router& router) {
  router.add("POST", route::kTickets, std::bind_front(&WorkServer::post_ticket, this));
  router.add("POST", route::kHeartbeats, std::bind_front(&WorkServer::post_heartbeat, this));
  add_project_routes(router, node_, heartbeats_);
}

Task<net::Response> WorkServer::post_ticket(net::Request& request) {
  const PublicKey host = request.caller();
  auto message = decode<WorkRequest>(co_await request.read_body(kMaxMessageBytes));
  co_return net::json_response(co_await issuer_.issue(host, std::move(message)));
}

Task<net::Response> WorkServer::post_heartbeat(net::Request& request) {
  const PublicKey host = request.caller();
  const auto message = decode<Heartbeat>(co_await request.read_body(kMaxMessageBytes));
  co_return net::json_response(co_await heartbeats_.beat(host, message));
}

void WorkServer::add_status(Transaction& tx, ServerStatus& status) {
  status.tickets_out = open_tickets::count_unexpired(tx);
  status.awaiting_verdict = result_queue::count(tx).waiting;
  for (auto& project : projects::list(tx)) status.projects.push_back(std::move(project.name));
}

void WorkServer::audit(Transaction& tx, AuditReport& report) {
  std::set<Hash> read;
  for (const auto& project : projects::list(tx)) {
    for (RunSpec& run : projects::runs(tx, project.id)) {
      run.inputs.push_back(run.topology);
      for (const FileRef& file : run.inputs) {
        if (read.insert(file.sha256).second) {
          audit_file(node_.blobs, file, "project " + project.name, report);
        }
      }
    }
  }
  for (auto& problem : trajectories::find_broken(tx)) report.add_problem(std::move(problem));
}

}  // namespace foldpost
