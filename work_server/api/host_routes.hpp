#pragma once

#include "common/server/database/database.hpp"
#include "common/server/staff/staff_member.hpp"
#include "work_server/scheduling/shared_scheduler.hpp"

namespace foldpost {

/// Listing, draining and resuming hosts.
struct HostRoutes {
  const os::Clock& clock;
  const StaffAuth& staff;
  Database& database;
  SharedScheduler& scheduler;
  std::int64_t max_tickets_per_host;

  void add_to(net::Router& router) const;

 private:
  HostList list_hosts(Transaction& tx, const HostQuery& query) const;
  Task<net::Response> post_hosts(net::Request& request) const;
  Task<net::Response> post_drain(net::Request& request) const;
};

}  // namespace foldpost
