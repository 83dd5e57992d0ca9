#pragma once

#include "common/server/monitoring/audit.hpp"
#include "common/server/monitoring/health.hpp"
#include "common/server/monitoring/server_role.hpp"
#include "common/server/stats/keeper.hpp"

namespace foldpost {

/// What staff may read on any server: its status, a ticket, an audit, and what staff have done.
struct StaffRoutes {
  const StaffAuth& staff;
  Database& database;
  net::Workers& disk_workers;
  const Health& health;
  Auditor auditor;
  stats::Keeper& stats_keeper;
  ServerRole& role;

  void add_to(net::Router& router) const;

 private:
  Task<net::Response> get_status(net::Request& request) const;
  Task<net::Response> get_ticket(net::Request& request) const;
  Task<net::Response> get_audit(net::Request& request) const;
  Task<net::Response> get_staff_log(net::Request& request) const;
};

}  // namespace foldpost
