#pragma once

#include <atomic>
#include <mutex>

#include "work_server/scheduling/budget_tables.hpp"
#include "work_server/scheduling/shortlists.hpp"

namespace foldpost {

/// A work server's scheduler, kept in step with its database. Any thread may call it.
///
/// Counts of ready trajectories are copied inside writing transactions, which run one at a time, so
/// a later count is never replaced by an earlier one.
class SharedScheduler {
 public:
  SharedScheduler(Duration window, Duration heartbeat_interval, Time now)
      : scheduler_(window, heartbeat_interval, now) {}

  /// `work` must not wait for the database.
  template <class Work>
  auto with(const Work& work) {
    const std::scoped_lock lock(mutex_);
    return work(scheduler_);
  }

  Shortlists& shortlists() { return shortlists_; }

  // Each of these needs a transaction that may write.

  /// Once, before any other call.
  void load(Transaction& tx, Time now);
  /// After a change to the tree, and perhaps to one project's settings.
  void reload(Transaction& tx, std::optional<ProjectId> project, Time now);
  /// Reloads what was reloaded in a transaction that then failed.
  void undo_failed_changes(Transaction& tx, Time now);
  void count_ready(Transaction& tx, Time now);
  /// Follows a record about one of our tickets, once the trajectory has.
  void take_record(Transaction& tx, const TicketHistory& history, Time now);
  void save(Transaction& tx, Time now);

 private:
  struct Reload {
    std::optional<ProjectId> project;
    std::shared_ptr<std::atomic<bool>> committed;
  };

  /// Brings the project into the books if it is not there.
  void set_ready(Transaction& tx, const ProjectId& id, std::int64_t ready, Time now);

  std::mutex mutex_;
  Scheduler scheduler_;
  Shortlists shortlists_;
  std::vector<Reload> reloads_;
  std::int64_t saved_revision_ = 0;
  Time pruned_to_;
};

}  // namespace foldpost
