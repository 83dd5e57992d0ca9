#include "common/server/intake/result_queue.hpp"
#include "common/server/routes/routes.hpp"
#include "common/server/stats/ticket_report.hpp"

namespace foldpost {

Task<Response> StaffRoutes::get_status(Request& request) const {
  const StaffMember member = staff.identify(request.caller());
  co_return json_response(co_await database.read([&](Transaction& tx) {
    ServerStatus status = health.read_status(tx);
    role.add_status(tx, status);
    const seals::Counts sealed = seals::count(tx);
    status.sealed_tickets = sealed.tickets;
    status.accepted = result_queue::count_all(tx) + sealed.accepted;
    if (status.held) status.forwarded = status.accepted - *status.held;
    if (member.group) role.limit_status(tx, member, status);
    return status;
  }));
}

Task<Response> StaffRoutes::get_ticket(Request& request) const {
  std::ignore = staff.identify(request.caller());
  const auto id = TicketId::parse(request.captures[0]);
  co_return json_response(co_await database.read(
      [&](Transaction& tx) { return read_ticket_report(tx, id, auditor.segments.find(tx, id)); }));
}

Task<Response> StaffRoutes::get_audit(Request& request) const {
  staff.require_unlimited(request);
  AuditReport report;
  co_await disk_workers.run([&] { stats_keeper.audit(report); });
  co_await database.read([&](Transaction& tx) {
    auditor.audit_records(tx, report);
    role.audit(tx, report);
  });
  co_return json_response(report);
}

Task<Response> StaffRoutes::get_staff_log(Request& request) const {
  staff.require_unlimited(request);
  co_return json_response(co_await database.read(
      [&](Transaction& tx) { return read_staff_log(tx, request.integer("last")); }));
}

void StaffRoutes::add_to(Router& router) const {
  router.add("GET", route::kStatus, &StaffRoutes::get_status, *this);
  router.add("GET", route::kAudit, &StaffRoutes::get_audit, *this);
  router.add("GET", route::kTicket, &StaffRoutes::get_ticket, *this);
  router.add("GET", route::kStaffLog, &StaffRoutes::get_staff_log, *this);
}

}  // namespace foldpost
