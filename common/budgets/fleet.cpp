#include "common/budgets/fleet.hpp"

#include <cmath>

#include "common/protocol/backoff.hpp"
#include "common/records/donor_flags.hpp"

namespace foldpost {
namespace {

constexpr int kMissedBeatsToVanish = 3;
constexpr Duration kShortestLapse = 10s;
constexpr Duration kIdleFor = Backoff::kLongestWait + 1min;
constexpr Duration kPromiseLasts = 2min;
constexpr Duration kSweepTimeEachDevice = 10ms;
constexpr Duration kLongestSweepGap = 1min;

/// Hosts choose what they report, so that alone must not make ever more kinds.
DeviceKind rounded(DeviceKind kind) {
  constexpr std::int64_t kMemoryStep = 250'000'000;
  constexpr std::int64_t kMaxSteps = 4400;
  kind.memory_bytes =
      std::clamp<std::int64_t>((kind.memory_bytes / kMemoryStep) + 1, 0, kMaxSteps) * kMemoryStep;
  return kind;
}

}  // namespace

Fleet::Fleet(Books& books, Duration heartbeat_interval, Time started_at)
    : books_(books),
      lapse_(std::max(kMissedBeatsToVanish * heartbeat_interval, kShortestLapse)),
      started_at_(started_at) {}

Device& Fleet::device_of(const PublicKey& host, const std::string& name) {
  const auto [place, is_new] = devices_.try_emplace({host, name});
  if (is_new)
    place->second = {.record = {.host = host, .device = name}, .kind = DeviceKind(DeviceTraits())};
  return place->second;
}

bool Fleet::has_room_for(const PublicKey& host, const std::string& name, std::int64_t most) const {
  if (devices_.contains({host, name})) return true;
  const auto is_its = [&](const auto& each) { return each.first.first == host; };
  const auto first = devices_.lower_bound({host, ""});
  return std::distance(first, std::find_if_not(first, devices_.end(), is_its)) < most;
}

void Fleet::restore(DeviceRecord record) {
  Device& device = device_of(record.host, record.device);
  device.kind = DeviceKind(record.traits);
  set_donor(device, record.donor);
  device.record = std::move(record);
  device.has_had_ticket = true;
}

Device& Fleet::greet(const PublicKey& host, const WorkRequest& request, Time now) {
  Device& device = device_of(host, request.device);
  DeviceRecord& record = device.record;
  record.name = request.name;
  set_donor(device, request.grant.signer);
  record.seen_at = now;
  record.traits = request.traits.value_or(DeviceTraits());
  if (const DeviceKind kind(record.traits); std::exchange(device.kind, kind) != kind) {
    device.is_in_census = false;
  }
  device.wishes = {.cause = request.cause.transform(lower_case),
                   .max_transfer_bytes = request.max_transfer_bytes,
                   .max_disk_bytes = request.max_disk_bytes,
                   .budgeted_only = request.budgeted_only.value_or(false)};
  device.idle_until = {};
  withdraw_promise(device);
  return device;
}

void Fleet::erase_donor(const PublicKey& donor) {
  for (const Device* each : devices_of(donor)) {
    Device& device = device_of(each->record.host, each->record.device);
    DeviceRecord& record = device.record;
    record.name = kHiddenName;
    record.traits.model = record.traits.nickname = std::nullopt;
    record.seen_at = {};
    device.record_changed = false;
  }
}

void Fleet::set_donor(Device& device, std::optional<PublicKey> donor) {
  const auto earlier = std::exchange(device.record.donor, donor);
  if (earlier == donor) return;
  if (earlier) by_donor_.erase({*earlier, &device});
  if (donor) by_donor_.emplace(*donor, &device);
}

std::vector<const Device*> Fleet::devices_of(const PublicKey& donor) const {
  std::vector<const Device*> found;
  for (auto each = by_donor_.lower_bound({donor, nullptr});
       each != by_donor_.end() && each->first == donor; ++each)
    found.push_back(each->second);
  return found;
}

void Fleet::enrol(Device& device) {
  if (std::exchange(device.is_in_census, true)) return;
  const double speed = speed_of(device);
  const auto [kind, is_new] = census_.capacity_by_kind.try_emplace(rounded(device.kind));
  kind->second += speed;
  census_.capacity += speed;
  ++census_.devices;
  if (is_new) books_.distrust_plan();
}

void Fleet::leave_idle(Device& device, Time now) {
  device.idle_until = now + kIdleFor;
  enrol(device);
}

double Fleet::speed_of(const Device& device) const {
  // In whole steps of this, sums of speeds are exact however long they are added to and taken from.
  constexpr double kStep = 0x1p-24;
  return std::ceil(device.speed().value_or(census_.mean_speed) / kStep) * kStep;
}

Lease& Fleet::open_lease(Device& device, ProjectBook& project, const Ticket& ticket) {
  ++project.tickets;
  ++device.leases;
  device.has_had_ticket = true;
  device.record_changed = true;
  return leases_
      .emplace(ticket.id, Lease{.device = &device,
                                .project = &project,
                                .steps = ticket.unit.steps,
                                .atoms = ticket.limits.costed_atoms(),
                                .expires_at = ticket.issued_at + ticket.deadline,
                                .watch = Stopwatch(ticket.issued_at)})
      .first->second;
}

void Fleet::issue(const Ticket& ticket) {
  Device& device = device_of(ticket.host, ticket.device);
  ProjectBook& project = books_.at(ticket.unit.project);
  Lease& lease = open_lease(device, project, ticket);
  device.taken_from.reset();
  lease.is_timed = true;
  lease.is_live = true;
  ++device.live_leases;
  enrol(device);
  // A host fetches its next unit just before it ends this one.
  lease.was_fetched_ahead = device.running != nullptr;
  if (device.running != nullptr) set_rate(*device.running, 0);
  set_rate(lease, speed_of(device));
  lease.issued = lease.cost_of(lease.steps);
  books_.add_issued(project, lease.issued);
  books_.add_usage(project, ticket.issued_at, {.tally = {.units = 1}});
  project.obstacle.reset();
}

void Fleet::withdraw(const Ticket& ticket) {
  books_.add_usage(books_.at(ticket.unit.project), ticket.issued_at, {.tally = {.units = -1}});
  end(ticket.id, 0, ticket.issued_at, ticket.issued_at);
}

Lease* Fleet::beat(const Ticket& ticket, std::int64_t steps, Time now) {
  const auto known = leases_.find(ticket.id);
  Lease* lease = known == leases_.end() ? nullptr : &known->second;
  if (lease == nullptr) {
    ProjectBook* project = books_.find(ticket.unit.project);
    if (project == nullptr || ticket.issued_at >= started_at_) return nullptr;
    lease = &open_lease(device_of(ticket.host, ticket.device), *project, ticket);
    set_donor(*lease->device, ticket.donor);
    lease->progress = lease->cost_of(steps);
    project->in_progress += lease->progress;
    books_.add_unplanned(project->terms.account_name(), now,
                         {.tally = {.progress = lease->progress}});
  }
  Device& device = *lease->device;
  const bool begins = !lease->watch.set_up();
  lease->watch.beat(steps, now, lapse_);
  if (begins && lease->is_timed && lease->is_live && !lease->was_fetched_ahead) {
    device.set_up = lease->watch.set_up().value_or(0s);
  }
  if (!std::exchange(lease->is_live, true)) {
    ++device.live_leases;
    enrol(device);
    if (lease->is_timed) {
      lease->issued = lease->cost_of(lease->steps);
      books_.add_returned(*lease->project, -lease->issued);
    }
    if (lease->project->demand == 0) books_.distrust_plan();
  }
  if (const auto speed = lease->watch.speed(lease->cost_of(1))) device.early_speed = speed;
  const bool has_moved_on = device.running == lease && lease->rate == 0 && device.live_leases > 1;
  if (!lease->asked_back && !has_moved_on) set_rate(*lease, speed_of(device));
  device.running = lease;
  device.record.seen_at = now;
  books_.refresh(census_, now);
  set_progress(*lease, steps, now);
  return lease;
}

void Fleet::end(const TicketId& ticket, std::int64_t steps, Time accepted_at, Time now) {
  const auto known = leases_.find(ticket);
  if (known == leases_.end()) return;
  Lease& lease = known->second;
  const Device& device = *lease.device;
  ProjectBook& project = *lease.project;
  if (steps < lease.steps && (steps > 0 || lease.asked_back)) {
    const double discarded = steps == 0 ? lease.progress : 0;
    books_.add_usage(
        project, now,
        {.tally = {.handed_back = 1,
                   .asked_back = lease.asked_back ? 1.0 : 0.0,
                   .resume_cost = discarded + (to_seconds(device.set_up) * speed_of(device))}});
  }
  books_.add_returned(project, std::exchange(lease.issued, 0) - lease.cost_of(steps));
  if (steps > 0) {
    lease.watch.stop(steps, accepted_at, lapse_);
    learn_from(ticket, lease, steps);
  }
  close(lease, now);
  leases_.erase(known);
}

void Fleet::learn_from(const TicketId& ticket, Lease& lease, std::int64_t steps) {
  DeviceRecord& record = lease.device->record;
  const ProjectBook& project = *lease.project;
  ++record.results;
  lease.device->record_changed = true;
  if (!lease.is_timed) return;
  if (lease.watch.is_unbroken()) {
    lease.device->unjudged[ticket] = {
        .project = project.terms.id,
        .seconds = to_seconds(lease.watch.computing()),
        .usual_cost_s =
            static_cast<double>(steps) *
            usual_step_cost(lease.atoms,
                            record.traits.platform == "cpu" ? Processor::cpu : Processor::gpu)};
  }
  record.learn(lease.watch, project.terms.cost.of_step(lease.atoms));
}

void Fleet::take_verdict(const Ticket& ticket, bool is_valid) {
  const auto known = devices_.find({ticket.host, ticket.device});
  if (known == devices_.end()) return;
  Device& device = known->second;
  const auto timing = device.unjudged.extract(ticket.id);
  if (!timing || !is_valid) return;
  const TimedUnit& unit = timing.mapped();
  const auto before = std::exchange(device.record.last_unit, unit);
  device.record_changed = true;
  if (!before) return;
  ProjectBook* project = books_.find(unit.project);
  ProjectBook* other = books_.find(before->project);
  if (project == nullptr || other == nullptr || project == other) return;
  compare_costs(project->terms.cost, unit, other->terms.cost, *before);
  project->cost_changed = other->cost_changed = true;
}

void Fleet::ask_back(Lease& lease, std::string reason, ProjectBook* heir, Time now) {
  Device& device = *lease.device;
  lease.asked_back = std::move(reason);
  set_rate(lease, 0);
  withdraw_promise(device);
  if (heir == nullptr) return;
  device.taken_from = lease.project->terms.id;
  device.promised_to = heir;
  device.promised_speed = speed_of(device);
  device.promised_until = now + kPromiseLasts;
  ++heir->promised;
  books_.add_rate(*heir, device.promised_speed);
}

void Fleet::withdraw_promise(Device& device) {
  ProjectBook* heir = std::exchange(device.promised_to, nullptr);
  if (heir == nullptr) return;
  --heir->promised;
  books_.add_rate(*heir, -device.promised_speed);
}

void Fleet::set_rate(Lease& lease, double rate) {
  books_.add_rate(*lease.project, rate - std::exchange(lease.rate, rate));
}

void Fleet::set_progress(Lease& lease, std::int64_t steps, Time now) {
  lease.project->steps_in_progress += steps - std::exchange(lease.steps_reported, steps);
  const double progress = lease.cost_of(steps);
  const double change = progress - std::exchange(lease.progress, progress);
  if (change != 0) books_.add_usage(*lease.project, now, {.tally = {.progress = change}});
}

void Fleet::let_lapse(Lease& lease, Time now) {
  if (!std::exchange(lease.is_live, false)) return;
  --lease.device->live_leases;
  if (lease.device->running == &lease) lease.device->running = nullptr;
  set_rate(lease, 0);
  set_progress(lease, 0, now);
  books_.add_returned(*lease.project, std::exchange(lease.issued, 0));
}

void Fleet::close(Lease& lease, Time now) {
  let_lapse(lease, now);
  --lease.project->tickets;
  --lease.device->leases;
}

void Fleet::sweep(Time now) {
  const Duration gap = std::min(kSweepTimeEachDevice * std::ssize(devices_), kLongestSweepGap);
  if (std::chrono::abs(now - swept_at_) < gap) return;
  swept_at_ = now;
  for (auto each = leases_.begin(); each != leases_.end();) {
    Lease& lease = each->second;
    if (now - lease.watch.heard_at() > lapse_) let_lapse(lease, now);
    const bool is_over = !lease.is_live && now > lease.expires_at;
    if (is_over) close(lease, now);
    each = is_over ? leases_.erase(each) : std::next(each);
  }
  take_census(now);
}

void Fleet::take_census(Time now) {
  Census census{.mean_speed = census_.mean_speed};
  double measured_speed = 0;
  double measured = 0;
  for (auto each = devices_.begin(); each != devices_.end();) {
    Device& device = each->second;
    if (now > device.promised_until) withdraw_promise(device);
    device.is_in_census = device.is_online(now);
    if (device.is_in_census) {
      const double speed = speed_of(device);
      ++census.devices;
      census.capacity += speed;
      census.capacity_by_kind[rounded(device.kind)] += speed;
      if (device.running != nullptr) census.computing += speed;
      if (device.speed()) {
        measured_speed += speed;
        ++measured;
      }
    }
    const Duration kept_for = device.has_had_ticket ? kForgetDeviceAfter : kIdleFor;
    const bool is_forgotten = device.leases == 0 && device.promised_to == nullptr &&
                              now - device.record.seen_at > kept_for;
    if (is_forgotten) set_donor(device, std::nullopt);
    each = is_forgotten ? devices_.erase(each) : std::next(each);
  }
  if (measured > 0) census.mean_speed = measured_speed / measured;
  census_ = std::move(census);
}

}  // namespace foldpost
