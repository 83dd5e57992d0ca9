#include "common/budgets/scheduler.hpp"

#include "common/protocol/matching.hpp"
#include "common/records/points.hpp"

namespace foldpost {
namespace {

constexpr double kDebugLanePart = 0.05;
/// Work waits this long for a device to come free before a unit is asked back for it.
constexpr Duration kLongestPatience = 1min;
/// Unbudgeted work is left to reach the steps that count, unless that would take longer than this.
constexpr Duration kLongestGrace = 10min;
/// So that rounding does not make a group with just its share seem over it.
constexpr double kOverAim = 1.02;

std::optional<std::string> why_too_large(const ProjectBook& project, const Wishes& wishes) {
  UnitNeeds needs = project.terms.least_needs;
  if (wishes.cached.contains(project.terms.id)) needs.transfer_bytes = 0;
  return why_too_large(needs, {.max_transfer_bytes = wishes.max_transfer_bytes,
                               .max_disk_bytes = wishes.max_disk_bytes});
}

/// Whether asking for the unit now would throw its steps away, when a short wait would save them.
bool is_worth_waiting_for(const Ticket& ticket, std::int64_t steps, Lane lane, Time now) {
  if (steps_count(ticket.unit, steps)) return false;
  if (lane != Lane::unbudgeted || steps == 0) return true;
  const double growth =
      to_seconds(kLongestGrace) / to_seconds(std::max(now - ticket.issued_at, Duration(1s)));
  const double by_then =
      std::min(static_cast<double>(steps) * growth, static_cast<double>(ticket.unit.steps));
  return steps_count(ticket.unit, static_cast<std::int64_t>(by_then));
}

}  // namespace

HeartbeatReply answer_heartbeat(const Ticket& ticket, bool superseded, Duration interval,
                                Time now) {
  // A host's clock is not to be trusted, so we watch its deadline for it.
  HeartbeatReply reply{.next_in = std::min(interval, ticket.deadline / 20)};
  const Duration left = ticket.issued_at + ticket.deadline - now;
  if (left < Duration::zero()) {
    reply.hand_back = "its deadline has passed";
  } else if (ticket.unit.divisible && superseded) {
    reply.hand_back = "another host has finished it";
  } else if (ticket.unit.divisible && left < 2 * reply.next_in) {
    reply.hand_back = "its deadline is near";
  }
  return reply;
}

void Scheduler::tick(Time now) {
  // A host that is turned away asks again within this.
  if (now - last_asker.at > 1h) last_asker = {};
  fleet.sweep(now);
  books.tick(fleet.census(), now);
}

bool Scheduler::is_debug_lane_open() const {
  return books.debug_rate() <= kDebugLanePart * fleet.census().capacity;
}

std::expected<Scheduler::Choice, Scheduler::NoWork> Scheduler::choose(Device& device, Time now) {
  fleet.enrol(device);
  books.refresh(fleet.census(), now);
  ProjectBook* best = best_for(device, nullptr, now);
  if (best == nullptr) {
    fleet.leave_idle(device, now);
    return std::unexpected(explain(device, now));
  }
  if (best->lane == Lane::unbudgeted && device.wishes.budgeted_only) {
    return std::unexpected(NoWork{.reason = "it has only unbudgeted work", .has_unbudgeted = true});
  }
  const ProjectTerms& terms = best->terms;
  const auto steps = steps_for(device.record, terms.settings, terms.step_cost(), now);
  return Choice{.project = best, .steps = steps.value_or(terms.settings.steps)};
}

ProjectBook* Scheduler::best_for(const Device& device, const Lease* instead_of, Time now) const {
  const Wishes& wishes = device.wishes;
  const bool debug_goes_first = is_debug_lane_open();
  const auto place_of = [&](const ProjectBook& project) {
    if (project.lane == Lane::debug && debug_goes_first) {
      return std::tuple(Lane::debug, false, false, false,
                        books.accounts()[project.account].debug_rate);
    }
    const bool is_own = device.running != nullptr && device.running->project == &project;
    // A hand-back raises its own project's lag, which would otherwise win the device back.
    const bool has_lost_it = device.taken_from == project.terms.id;
    return std::tuple(std::max(project.lane, Lane::budgeted),
                      wishes.cause && project.cause != wishes.cause,
                      !wishes.cached.empty() && !wishes.cached.contains(project.terms.id),
                      has_lost_it, books.fullness(project, is_own ? device.running->rate : 0));
  };

  ProjectBook* best = nullptr;
  std::tuple<Lane, bool, bool, bool, double> best_place;
  for (ProjectBook* project : books.projects()) {
    const bool is_at_stake = instead_of != nullptr && instead_of->project == project;
    const std::int64_t spoken_for = instead_of != nullptr ? project->promised : 0;
    if (project->ready <= spoken_for && !is_at_stake) continue;
    const auto place = place_of(*project);
    if (best != nullptr && place >= best_place) continue;
    if (wishes.passed_over.contains(project->terms.id) || obstacle_for(device, *project, now))
      continue;
    best = project;
    best_place = place;
  }
  return best;
}

std::optional<Obstacle> Scheduler::obstacle_for(const Device& device, const ProjectBook& project,
                                                Time now) const {
  if (const auto obstacle = project.requirements.obstacle_for(device.kind)) return obstacle;
  const ProjectTerms& terms = project.terms;
  if (!steps_for(device.record, terms.settings, terms.step_cost(), now)) return Obstacle::too_slow;
  if (why_too_large(project, device.wishes)) return Obstacle::too_large;
  const Lease* ending = device.running;
  const bool is_capped =
      (ending != nullptr ? books.capped_by(project, ending->project, ending->rate)
                         : books.capped_by(project)) != nullptr;
  return is_capped ? std::optional(Obstacle::cap) : std::nullopt;
}

Scheduler::NoWork Scheduler::explain(const Device& device, Time now) {
  const ProjectBook* nearest = nullptr;
  for (ProjectBook* project : books.projects()) {
    if (project->ready == 0 || device.wishes.passed_over.contains(project->terms.id)) continue;
    project->obstacle = obstacle_for(device, *project, now);
    if (project->obstacle == Obstacle::cap) continue;
    if (nearest == nullptr || project->obstacle > nearest->obstacle) nearest = project;
  }
  if (nearest == nullptr || !nearest->obstacle)
    return {.reason = "it has no unit to issue just now"};
  const ProjectSettings& settings = nearest->terms.settings;
  const auto size = nearest->obstacle == Obstacle::too_large
                        ? why_too_large(*nearest, device.wishes)
                        : std::nullopt;
  return {.reason = size.value_or(fmt::format("its project {} needs {}", settings.name,
                                              need_behind(*nearest->obstacle, settings)))};
}

HeartbeatReply Scheduler::beat(const Ticket& ticket, std::int64_t steps, bool superseded,
                               const std::optional<std::string>& drained, Time now) {
  HeartbeatReply reply = answer_heartbeat(ticket, superseded, interval_, now);
  Lease* lease = fleet.beat(ticket, steps, now);
  if (reply.hand_back || !ticket.unit.divisible) return reply;
  const Duration until_timeout = ticket.issued_at + ticket.timeout - now;
  if (drained) {
    reply.hand_back = drained;
  } else if (until_timeout > Duration::zero() && until_timeout < 2 * reply.next_in &&
             ticket.timeout > 20 * reply.next_in && steps_count(ticket.unit, steps)) {
    reply.hand_back = "it would not be done by its timeout";
  } else if (lease != nullptr) {
    if (!lease->asked_back) consider_asking_back(*lease, ticket, steps, now);
    reply.hand_back = lease->asked_back;
  }
  return reply;
}

void Scheduler::consider_asking_back(Lease& lease, const Ticket& ticket, std::int64_t steps,
                                     Time now) {
  const ProjectBook& own = *lease.project;
  const bool is_unbudgeted = own.lane == Lane::unbudgeted;
  const bool is_protected =
      own.lane == Lane::debug ||
      (!is_unbudgeted &&
       now - ticket.issued_at < own.terms.settings.min_runtime.value_or(kUsualMinRuntime));
  // With no rate, its device has its next unit already.
  if (is_protected || lease.rate == 0 || is_worth_waiting_for(ticket, steps, own.lane, now)) return;
  if (books.is_over_cap(own, lease.rate)) {
    fleet.ask_back(lease, "its group is over its cap", nullptr, now);
    return;
  }

  const AccountBook& account = books.accounts()[own.account];
  const bool has_surplus = books.is_any_short() && account.rate > kOverAim * account.aim;
  if (!is_unbudgeted && !has_surplus && !books.is_debug_waiting()) return;
  ProjectBook* heir = best_for(*lease.device, &lease, now);
  if (heir == nullptr || heir->lane == Lane::unbudgeted) return;
  const Duration patience = std::min(interval_, kLongestPatience);
  if (heir->lane == Lane::debug && is_debug_lane_open()) {
    fleet.ask_back(lease, "a short debug unit is waiting", heir, now);
  } else if (is_unbudgeted && now - heir->ready_since >= patience) {
    fleet.ask_back(lease, "budgeted work is waiting", heir, now);
  } else if (has_surplus && books.is_short(*heir, patience, now)) {
    fleet.ask_back(lease, "another group is short of its share", heir, now);
  }
}

}  // namespace foldpost
