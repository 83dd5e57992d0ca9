#pragma once

#include <mutex>

#include "work_server/scheduling/budget_tables.hpp"
#include "work_server/scheduling/shortlists.hpp"

namespace foldpost {

/// A work server's scheduler, kept in step with its database. Any thread may call it.
///
/// What a transaction reads for it is applied only once that has committed. Writes commit one at a
/// time, so a later count is never replaced by an earlier one. Only a new ticket counts at once.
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
  /// Repeats each reload whose commit was not confirmed, as it may have been made all the same.
  void repeat_unconfirmed_reloads(Transaction& tx, Time now);
  void count_ready(Transaction& tx, Time now);
  /// The next decision may share this commit, so it counts now, and is withdrawn if that fails.
  void issue(Transaction& tx, const Signed<Ticket>& ticket);
  void note_taken(Transaction& tx, const Unit& unit, Time now);
  /// Follows a later record about one of our tickets, once the trajectory has.
  void take_record(Transaction& tx, const TicketHistory& history, Time now);
  void save(Transaction& tx, Time now);
  void erase_donor(Transaction& tx, const PublicKey& donor);
  /// From the books if the project is in them.
  ProjectTerms terms_of(Transaction& tx, const ProjectId& id);

 private:
  /// False if there is no such project.
  bool recount(Transaction& tx, const ProjectId& id, Time now);
  void recount_before_commit(Transaction& tx, const ProjectId& id, Time now);
  /// Brings the project into the books if it is not there.
  void set_ready(Transaction& tx, const ProjectId& id, std::int64_t ready, Time now);
  /// Runs `change` on the scheduler if the transaction commits.
  void after_commit(Transaction& tx, std::function<void(Scheduler&)> change);

  std::mutex mutex_;
  Scheduler scheduler_;
  Shortlists shortlists_;
  /// Only the writer's thread uses this.
  std::set<std::optional<ProjectId>> unconfirmed_;
  std::int64_t saved_revision_ = 0;
  Time pruned_to_;
};

}  // namespace foldpost
