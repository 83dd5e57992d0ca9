#include "common/server/staff_routes.hpp"

#include "common/server/audit.hpp"
#include "common/server/health.hpp"
#include "common/server/stats/ticket_report.hpp"

namespace foldpost {
namespace {

Task<net::Response> get_status(Node& node, ServerRole& role, net::Request& request) {
  const Staffer staffer = node.require_any_staff(request);
  co_return net::json_response(co_await node.database.read([&](Transaction& tx) {
    ServerStatus status = read_status(tx, node, role);
    add_totals(tx, status);
    if (staffer.group) role.limit_status(tx, staffer, status);
    return status;
  }));
}

Task<net::Response> get_ticket(Node& node, net::Request& request) {
  std::ignore = node.require_any_staff(request);
  co_return net::json_response(co_await node.database.read(
      [&](Transaction& tx) { return read_ticket_report(tx, request.captures[0]); }));
}

Task<net::Response> get_audit(Node& node, ServerRole& role, net::Request& request) {
  node.require_staff(request);
  AuditReport report;
  co_await node.disk_workers.run([&] { node.stats_keeper.audit(report); });
  co_await node.database.read([&](Transaction& tx) {
    audit_records(tx, node, report);
    role.audit(tx, report);
  });
  co_return net::json_response(report);
}

Task<net::Response> get_staff_log(Node& node, net::Request& request) {
  node.require_staff(request);
  co_return net::json_response(co_await node.database.read(
      [&](Transaction& tx) { return read_staff_log(tx, request.integer("last")); }));
}

}  // namespace

void add_staff_routes(net::Router& router, Node& node, ServerRole& role) {
  router.add("GET", route::kStatus, std::bind_front(get_status, std::ref(node), std::ref(role)));
  router.add("GET", route::kAudit, std::bind_front(get_audit, std::ref(node), std::ref(role)));
  router.add("GET", route::kTicket, std::bind_front(get_ticket, std::ref(node)));
  router.add("GET", route::kStaffLog, std::bind_front(get_staff_log, std::ref(node)));
}

}  // namespace foldpost
