#include "common/fleet_simulation/origin.hpp"

#include <ranges>

#include "common/records/points.hpp"

namespace foldpost::simulation {
namespace {

constexpr Duration kHeartbeatInterval = 5min;

}  // namespace

Origin::Origin(const Scenario& scenario, Reckoning& reckoning, Rival rival)
    : scenario_(scenario),
      reckoning_(reckoning),
      rival_(std::move(rival)),
      scheduler_(scenario.window, kHeartbeatInterval, Time()),
      jobs_(scenario.jobs.size()) {
  scheduler_.books.set_tree(BudgetTree(scenario.groups));
  for (const Project& project : scenario.projects) {
    const auto id = numbered<ProjectId>(projects_.size());
    places_[id] = projects_.size();
    projects_.push_back({.project = &project,
                         .terms = {.id = id, .settings = project.settings, .atoms = project.atoms},
                         .place = reckoning.place_of(project.settings)});
  }
  for (std::size_t number = 0; const Job& job : scenario.jobs) {
    due_.push({.at = Time(job.submitted_at), .kind = Due::Kind::submit, .subject = number});
    if (job.stopped_at)
      due_.push({.at = Time(*job.stopped_at), .kind = Due::Kind::stop, .subject = number});
    ++number;
  }
}

ProjectBook& Origin::book_of(Running& project, Time now) {
  ProjectBook* book = scheduler_.books.find(project.terms.id);
  return book != nullptr ? *book : scheduler_.books.set_project(project.terms, now);
}

Origin::Running& Origin::project_of(std::size_t trajectory) {
  return projects_[scenario_.jobs[trajectories_[trajectory].job].project];
}

Time Origin::next_due() const {
  return due_.empty() ? Time::max() : due_.top().at;
}

void Origin::catch_up(Time now) {
  while (next_due() <= now) {
    const Due due = due_.top();
    due_.pop();
    if (due.kind == Due::Kind::submit) {
      submit(due.subject, now);
    } else if (due.kind == Due::Kind::stop) {
      Running& project = projects_[scenario_.jobs[due.subject].project];
      project.is_stopped = true;
      reckoning_.standing(project.place).ready -= std::ssize(std::exchange(project.ready, {}));
      scheduler_.books.set_ready(book_of(project, now), 0, now);
    } else if (Trajectory freed = trajectories_[due.subject]; freed.holder == due.ticket) {
      freed.holder.reset();
      update(due.subject, freed, now);
    }
  }
}

void Origin::submit(std::size_t job, Time now) {
  const Job& terms = scenario_.jobs[job];
  const auto steps = std::llround(terms.work_s / scenario_.projects[terms.project].step_cost);
  jobs_[job].unfinished = terms.trajectories;
  for (std::int64_t clone = 0; clone < terms.trajectories; ++clone) {
    trajectories_.push_back({.job = job});
    update(trajectories_.size() - 1, {.job = job, .last_step = std::max(steps, 1LL)}, now);
  }
}

void Origin::update(std::size_t trajectory, const Trajectory& changed, Time now) {
  Running& project = project_of(trajectory);
  Reckoning::Standing& standing = reckoning_.standing(project.place);
  const Trajectory before = std::exchange(trajectories_[trajectory], changed);
  standing.ready -= std::ssize(project.ready);
  project.ready.erase({before.step, trajectory});
  if (!changed.holder && changed.step < changed.last_step && !project.is_stopped) {
    project.ready.emplace(changed.step, trajectory);
  }
  standing.ready += std::ssize(project.ready);
  standing.out += (changed.holder ? 1 : 0) - (before.holder ? 1 : 0);
  scheduler_.books.set_ready(book_of(project, now), std::ssize(project.ready), now);
}

std::optional<Assignment> Origin::issue(const PublicKey& host, Time now) {
  Device& device = scheduler_.fleet.greet(host, {.device = "gpu"}, now);
  const ProjectBook* book =
      rival_ ? rival_(scheduler_)
             : scheduler_.choose(device, now).value_or(Scheduler::Choice()).project;
  if (book == nullptr) {
    scheduler_.fleet.leave_idle(device, now);
    return std::nullopt;
  }
  const ProjectTerms& terms = book->terms;
  const std::size_t number = places_.at(terms.id);
  const Running& project = projects_[number];
  const std::size_t trajectory = project.ready.begin()->second;
  Trajectory head = trajectories_[trajectory];
  const auto steps = steps_for(device.record, terms.settings, terms.step_cost(), now);
  const Ticket ticket{
      .id = numbered<TicketId>(++tickets_),
      .unit = {.project = terms.id,
               .gen = head.gen,
               .steps = std::min(steps.value_or(terms.settings.steps), head.last_step - head.step),
               .divisible = terms.settings.divisible},
      .host = host,
      .device = device.record.device,
      .issued_at = now,
      .timeout = terms.settings.timeout,
      .deadline = terms.settings.deadline,
      .limits = {.atoms = terms.atoms}};
  scheduler_.fleet.issue(ticket);
  head.holder = ticket.id;
  update(trajectory, head, now);
  due_.push({.at = now + ticket.timeout,
             .kind = Due::Kind::timeout,
             .subject = trajectory,
             .ticket = ticket.id});
  if (!jobs_[head.job].first_ticket_at) jobs_[head.job].first_ticket_at = now;
  return Assignment{.ticket = ticket,
                    .project = number,
                    .trajectory = trajectory,
                    .place = project.place,
                    .step_cost = project.project->step_cost};
}

bool Origin::is_superseded(const Assignment& unit) const {
  return trajectories_[unit.trajectory].gen > unit.ticket.unit.gen;
}

HeartbeatReply Origin::beat(const Assignment& unit, std::int64_t steps, Time now) {
  if (!rival_) return scheduler_.beat(unit.ticket, steps, is_superseded(unit), std::nullopt, now);
  scheduler_.fleet.beat(unit.ticket, steps, now);
  return answer_heartbeat(unit.ticket, is_superseded(unit), kHeartbeatInterval, now);
}

bool Origin::take_result(const Assignment& unit, std::int64_t steps, double work, Time now) {
  const Ticket& ticket = unit.ticket;
  if (now > ticket.issued_at + ticket.deadline) return false;
  if (!steps_count(ticket.unit, steps)) steps = 0;
  const bool is_used = steps > 0 && !is_superseded(unit);
  Running& project = projects_[unit.project];
  ProjectBook& book = book_of(project, now);
  const double step_cost = book.terms.step_cost();
  const double charge = static_cast<double>(steps) * step_cost;
  scheduler_.books.add_usage(book, now, {.charges = {.accepted = charge}});
  scheduler_.fleet.end(ticket.id, steps, now, now);
  scheduler_.fleet.take_verdict(ticket, true);
  project.terms.cost = book.terms.cost;

  Trajectory head = trajectories_[unit.trajectory];
  if (is_used || head.holder == ticket.id) head.holder.reset();
  if (is_used) {
    ++head.gen;
    head.step += steps;
    if (head.step == head.last_step && --jobs_[head.job].unfinished == 0)
      jobs_[head.job].done_at = now;
  }
  update(unit.trajectory, head, now);
  if (steps == 0) return false;
  reckoning_.note_accepted(unit.place, work, is_used);
  reckoning_.note_charge(work, step_cost / unit.step_cost);
  return true;
}

void Origin::conclude(Time now) {
  for (const auto& [job, progress] : std::views::zip(scenario_.jobs, jobs_)) {
    const Time submitted(job.submitted_at);
    if (job.submitted_at < scenario_.warm_up || submitted >= now) continue;
    const Running& project = projects_[job.project];
    if (project.terms.settings.debug.value_or(false)) {
      reckoning_.note_debug_wait(progress.first_ticket_at.value_or(now) - submitted);
    } else {
      reckoning_.note_job(project.place,
                          progress.done_at.transform([&](Time at) { return at - submitted; }));
    }
  }
}

}  // namespace foldpost::simulation
