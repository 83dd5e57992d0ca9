#pragma once

#include "common/server/database/database.hpp"
#include "common/server/staff/staff_member.hpp"
#include "work_server/scheduling/shared_scheduler.hpp"

namespace foldpost {

/// Changing the budget tree, and reading what each group has had.
struct BudgetRoutes {
  const os::Clock& clock;
  const StaffAuth& staff;
  Database& database;
  net::Workers& disk_workers;
  SharedScheduler& scheduler;

  void add_to(net::Router& router) const;

 private:
  Task<net::Response> get_budgets(net::Request& request) const;
  Task<net::Response> patch_budget(net::Request& request) const;
  Task<net::Response> delete_budget(net::Request& request) const;
};

}  // namespace foldpost
