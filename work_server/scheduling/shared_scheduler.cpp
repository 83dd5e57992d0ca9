#include "work_server/scheduling/shared_scheduler.hpp"

#include "work_server/projects/projects.hpp"
#include "work_server/scheduling/groups.hpp"

namespace foldpost {
namespace {

/// A device or a cost is offered only once: if that save fails, its next result mends it.
budget_tables::Changes take_changes(Scheduler& scheduler, std::int64_t since_revision) {
  budget_tables::Changes changes{.in_progress = scheduler.books.in_progress()};
  for (const auto& [name, account] : scheduler.books.window().accounts()) {
    for (const auto& [at, hour] : account.hours) {
      if (hour.revision > since_revision) changes.hours.emplace_back(at, name, hour.usage.tally);
    }
  }
  for (ProjectBook* project : scheduler.books.projects()) {
    if (std::exchange(project->cost_changed, false))
      changes.costs[project->terms.id] = project->terms.cost;
  }
  for (auto& [id, device] : scheduler.fleet.devices()) {
    if (std::exchange(device.record_changed, false)) changes.devices.push_back(device.record);
  }
  return changes;
}

void book(Scheduler& scheduler, const Ticket& ticket, const budget_tables::Correction& correction) {
  const Usage usage{.charges = correction.change};
  ProjectBook* project = scheduler.books.find(ticket.unit.project);
  if (project == nullptr || project->terms.account_name() != correction.account ||
      scheduler.fleet.is_unplanned(ticket)) {
    scheduler.books.add_unplanned(correction.account, correction.hour, usage);
  } else {
    scheduler.books.add_usage(*project, correction.hour, usage);
  }
}

}  // namespace

void SharedScheduler::load(Transaction& tx, Time now) {
  scheduler_.books.set_tree(groups::load(tx));
  budget_tables::load(tx, scheduler_, now);
  count_ready(tx, now);
}

void SharedScheduler::reload(Transaction& tx, std::optional<ProjectId> project, Time now) {
  auto committed = std::make_shared<std::atomic<bool>>(false);
  tx.after_commit([committed] { *committed = true; });
  with([&, tree = groups::load(tx)](Scheduler& scheduler) {
    reloads_.push_back({.project = project, .committed = committed});
    scheduler.books.set_tree(tree);
  });
  if (!project || !projects::ready_count(tx, *project)) return;
  with([&, terms = budget_tables::load_terms(tx, *project)](Scheduler& scheduler) {
    scheduler.books.set_project(terms, now);
  });
  set_ready(tx, *project, projects::ready_count(tx, *project).value_or(0), now);
}

void SharedScheduler::undo_failed_changes(Transaction& tx, Time now) {
  const auto reloads = with([&](const Scheduler&) { return reloads_; });
  for (const Reload& each : reloads) {
    if (!*each.committed) reload(tx, each.project, now);
  }
  with([&](const Scheduler&) {
    reloads_.erase(reloads_.begin(), reloads_.begin() + std::ssize(reloads));
  });
}

void SharedScheduler::set_ready(Transaction& tx, const ProjectId& id, std::int64_t ready,
                                Time now) {
  std::unique_lock lock(mutex_);
  ProjectBook* project = scheduler_.books.find(id);
  if (project == nullptr) {
    lock.unlock();
    const ProjectTerms terms = budget_tables::load_terms(tx, id);
    lock.lock();
    project = &scheduler_.books.set_project(terms, now);
  }
  scheduler_.books.set_ready(*project, ready, now);
}

void SharedScheduler::count_ready(Transaction& tx, Time now) {
  const auto counts = projects::ready_counts(tx);
  for (const auto& [id, ready] : counts) set_ready(tx, id, ready, now);
  const std::scoped_lock lock(mutex_);
  for (ProjectBook* project : scheduler_.books.projects()) {
    if (project->ready > 0 && !counts.contains(project->terms.id))
      scheduler_.books.set_ready(*project, 0, now);
  }
}

void SharedScheduler::take_record(Transaction& tx, const TicketHistory& history, Time now) {
  if (!history.ticket) return;
  const Ticket& ticket = history.ticket->record;
  const ProjectId project = ticket.unit.project;
  const auto ready = projects::ready_count(tx, project);
  // A restored server may have tickets of a project that it has lost.
  if (!ready) return;
  set_ready(tx, project, *ready, now);
  const auto entry = settle(history);
  if (const auto* verdict = history.verdict(); verdict != nullptr || is_spent(history)) {
    const bool moved = entry && verdict != nullptr && verdict->record.outcome == Outcome::used;
    shortlists_.note_freed(ticket.unit, ticket.unit.first_step + (moved ? entry->steps : 0));
  }
  shortlists_.note_taken(ticket.unit);
  if (!entry) return;

  const auto [account, step_cost, window_start] = with([&](Scheduler& scheduler) {
    const ProjectTerms& terms = scheduler.books.at(project).terms;
    return std::tuple(terms.account_name(), terms.cost.of_step(ticket.limits.atoms),
                      scheduler.books.window().start(now));
  });
  const auto correction =
      budget_tables::charge(tx, ticket, history, account, step_cost, window_start, now);
  tx.after_commit(
      [this, ticket, correction, entry = *entry, is_judged = history.verdict() != nullptr, now] {
        const std::scoped_lock lock(mutex_);
        if (correction) book(scheduler_, ticket, *correction);
        scheduler_.fleet.end(ticket.id, entry.steps, entry.at, now);
        if (is_judged) scheduler_.fleet.take_verdict(ticket, !entry.invalid());
      });
}

void SharedScheduler::save(Transaction& tx, Time now) {
  std::unique_lock lock(mutex_);
  const std::int64_t revision = scheduler_.books.window().revision();
  const Time window_start = scheduler_.books.window().start(now);
  const auto changes = take_changes(scheduler_, saved_revision_);
  const bool prunes = std::exchange(pruned_to_, window_start) != window_start;
  lock.unlock();
  if (prunes) budget_tables::prune(tx, window_start, now);
  if (changes.hours.empty()) return;
  budget_tables::save(tx, changes);
  tx.after_commit([this, revision] {
    const std::scoped_lock saved(mutex_);
    saved_revision_ = revision;
  });
}

}  // namespace foldpost
