#pragma once

#include "common/os/clock.hpp"
#include "work_server/issuing/issue_gate.hpp"
#include "work_server/scheduling/shared_scheduler.hpp"

namespace foldpost {

/// This folder's HTML files, by name.
std::map<std::string, std::string_view> work_templates();

/// The public page of a work server's budgets. Any thread may call it.
class BudgetPage {
 public:
  BudgetPage(SharedScheduler& scheduler, const IssueGate& gate, const os::Clock& clock)
      : scheduler_(scheduler), gate_(gate), clock_(clock) {}

  /// For budgets.html. However many read it, the scheduler is disturbed only every few seconds.
  Json values();

 private:
  SharedScheduler& scheduler_;
  const IssueGate& gate_;
  const os::Clock& clock_;
  std::mutex mutex_;
  Json values_;
  Instant stale_at_;
};

}  // namespace foldpost
