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

ProjectBook& find_or_add(Books& books, const ProjectTerms& terms, Time now) {
  ProjectBook* known = books.find(terms.id);
  return known != nullptr ? *known : books.set_project(terms, now);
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

void SharedScheduler::after_commit(Transaction& tx, std::function<void(Scheduler&)> change) {
  tx.after_commit([this, change = std::move(change)] { with(change); });
}

void SharedScheduler::reload(Transaction& tx, std::optional<ProjectId> project, Time now) {
  tx.commit_next();
  unconfirmed_.insert(project);
  tx.after_commit([this, project] { unconfirmed_.erase(project); });
  after_commit(tx, [tree = groups::load(tx)](Scheduler& locked) { locked.books.set_tree(tree); });
  const auto ready = project ? projects::ready_count(tx, *project) : std::nullopt;
  if (!project || !ready) return;
  shortlists_.forget(*project);
  after_commit(tx,
               [terms = budget_tables::load_terms(tx, *project), ready, now](Scheduler& locked) {
                 locked.books.set_ready(locked.books.set_project(terms, now), *ready, now);
               });
}

void SharedScheduler::repeat_unconfirmed_reloads(Transaction& tx, Time now) {
  for (const auto& project : unconfirmed_) reload(tx, project, now);
}

ProjectTerms SharedScheduler::terms_of(Transaction& tx, const ProjectId& id) {
  auto known = with([&](Scheduler& locked) {
    const ProjectBook* project = locked.books.find(id);
    return project != nullptr ? std::optional(project->terms) : std::nullopt;
  });
  return known ? *std::move(known) : budget_tables::load_terms(tx, id);
}

void SharedScheduler::set_ready(Transaction& tx, const ProjectId& id, std::int64_t ready,
                                Time now) {
  after_commit(tx, [terms = terms_of(tx, id), ready, now](Scheduler& locked) {
    locked.books.set_ready(find_or_add(locked.books, terms, now), ready, now);
  });
}

void SharedScheduler::count_ready(Transaction& tx, Time now) {
  const auto counts = projects::ready_counts(tx);
  for (const auto& [id, ready] : counts) set_ready(tx, id, ready, now);
  after_commit(tx, [counts, now](Scheduler& locked) {
    for (ProjectBook* project : locked.books.projects()) {
      if (project->ready > 0 && !counts.contains(project->terms.id))
        locked.books.set_ready(*project, 0, now);
    }
  });
}

bool SharedScheduler::recount(Transaction& tx, const ProjectId& id, Time now) {
  const auto ready = projects::ready_count(tx, id);
  if (ready) set_ready(tx, id, *ready, now);
  return ready.has_value();
}

void SharedScheduler::recount_before_commit(Transaction& tx, const ProjectId& id, Time now) {
  tx.before_commit(fmt::format("recount {}", id),
                   [=, this](Transaction& last) { recount(last, id, now); });
}

void SharedScheduler::issue(Transaction& tx, const Signed<Ticket>& ticket) {
  const ProjectTerms terms = terms_of(tx, ticket->unit.project);
  const std::int64_t taken = with([&](Scheduler& locked) {
    ProjectBook& project = find_or_add(locked.books, terms, ticket->issued_at);
    const std::int64_t heads = project.ready > 0 && !ticket->unit.replay ? 1 : 0;
    locked.books.set_ready(project, project.ready - heads, ticket->issued_at);
    locked.fleet.issue(*ticket);
    return heads;
  });
  tx.after_failure([this, ticket, taken] {
    shortlists_.forget(ticket->unit.project);
    with([&](Scheduler& locked) {
      ProjectBook& project = locked.books.at(ticket->unit.project);
      locked.books.set_ready(project, project.ready + taken, ticket->issued_at);
      locked.fleet.withdraw(*ticket);
    });
  });
}

void SharedScheduler::note_taken(Transaction& tx, const Unit& unit, Time now) {
  recount_before_commit(tx, unit.project, now);
  shortlists_.note_taken(unit);
}

void SharedScheduler::take_record(Transaction& tx, const TicketHistory& history, Time now) {
  if (!history.ticket) return;
  const Ticket& ticket = history.ticket->record;
  const ProjectId project = ticket.unit.project;
  const bool is_known =
      with([&](Scheduler& locked) { return locked.books.find(project) != nullptr; });
  // A restored server may have tickets of a project that it has lost.
  if (!is_known && !recount(tx, project, now)) return;
  if (is_spent(history)) recount_before_commit(tx, project, now);
  const auto entry = settle(history);
  if (const auto* verdict = history.verdict(); verdict != nullptr || is_spent(history)) {
    const bool moved = entry && verdict != nullptr && verdict->record.outcome == Outcome::used;
    shortlists_.note_freed(ticket.unit, ticket.unit.first_step + (moved ? entry->steps : 0));
  }
  shortlists_.note_taken(ticket.unit);
  if (!entry) return;

  const ProjectTerms terms = terms_of(tx, project);
  const Time window_start =
      with([&](Scheduler& locked) { return locked.books.window().start(now); });
  const auto correction =
      budget_tables::charge(tx, ticket, history, terms.account_name(),
                            terms.cost.of_step(ticket.limits.costed_atoms()), window_start, now);
  after_commit(tx, [ticket, correction, entry = *entry, is_judged = history.verdict() != nullptr,
                    now](Scheduler& locked) {
    if (correction) book(locked, ticket, *correction);
    locked.fleet.end(ticket.id, entry.steps, entry.at, now);
    if (is_judged) locked.fleet.take_verdict(ticket, !entry.invalid());
  });
}

void SharedScheduler::erase_donor(Transaction& tx, const PublicKey& donor) {
  budget_tables::forget_devices_of(tx, donor);
  // The next save must not bring them back.
  tx.commit_next();
  after_commit(tx, [donor](Scheduler& locked) { locked.fleet.erase_donor(donor); });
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
