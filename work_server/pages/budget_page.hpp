#pragma once

#include "common/net/router.hpp"
#include "common/os/clock.hpp"
#include "work_server/scheduling/shared_scheduler.hpp"

namespace foldpost {

/// This folder's HTML files, by name.
std::map<std::string, std::string_view> work_templates();

/// The public page of a work server's budgets. Any thread may call it.
class BudgetPage {
 public:
  BudgetPage(std::string server, SharedScheduler& scheduler, const os::Clock& clock)
      : server_(std::move(server)), scheduler_(scheduler), clock_(clock) {}

  /// However many read it, the scheduler is disturbed only every few seconds.
  net::Response render();

 private:
  std::string server_;
  SharedScheduler& scheduler_;
  const os::Clock& clock_;
  std::mutex mutex_;
  net::Response page_;
  Instant stale_at_;
};

}  // namespace foldpost
