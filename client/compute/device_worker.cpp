#include "client/compute/device_worker.hpp"

#include <spdlog/spdlog.h>

#include <boost/scope/defer.hpp>
#include "common/records/points.hpp"

namespace foldpost {
namespace {

constexpr std::int64_t kMaxFailuresInARow = 3;
constexpr std::int64_t kMaxFailures = 10;
constexpr Duration kLookAgain = 30s;
constexpr Duration kLookForNextUnit = 500ms;

}  // namespace

DeviceWorker::DeviceWorker(const Parts& parts, Outbox& outbox, ManagedDevice& device,
                           UnitFetcher& fetcher, const Quota& quota)
    : parts_(parts),
      outbox_(outbox),
      device_(device),
      quota_(quota),
      health_(parts.clock, parts.settings, device),
      fetcher_(fetcher),
      thread_(std::bind_front(&DeviceWorker::run, this)) {}

void DeviceWorker::run(const std::stop_token& stop) {
  std::int64_t generation = parts_.settings.generation();
  for (bool was_handing_back = false; !stop.stop_requested();) {
    const auto seen = parts_.changed.mark();
    const bool is_handing_back = device_.order().action == Action::hand_back;
    if (!std::exchange(was_handing_back, is_handing_back) && is_handing_back) trouble_.succeed();
    // The owner has acted, and expects to see it.
    if (const auto latest = parts_.settings.generation();
        std::exchange(generation, latest) != latest) {
      trouble_.succeed();
    }
    const Duration rest = trouble_.remaining(parts_.clock.steady());
    try {
      if (rest > Duration::zero()) {
        wait(DeviceState::waiting, trouble_reason_);
      } else if (step(stop)) {
        continue;
      }
    } catch (const std::exception& failure) {
      if (stop.stop_requested()) break;
      back_off(printable(failure.what()));
      spdlog::error("{}; trying again in {}", trouble_reason_,
                    describe(trouble_.remaining(parts_.clock.steady())));
      continue;
    }
    parts_.changed.wait(seen, rest > Duration::zero() ? rest : kLookAgain, stop);
  }
  fetcher_.demand(UnitFetcher::Demand::nothing);
}

bool DeviceWorker::step(const std::stop_token& stop) {
  const Order order = device_.order();
  if (give_back_what_is_due(order, stop)) return true;
  const auto units = fetcher_.in_hand();
  if (!order.computes() || (units.empty() && order.action == Action::finish)) {
    wait(device_.in_use() ? DeviceState::paused : DeviceState::unused, order.reason);
  } else if (units.empty() && quota_.is_spent()) {
    wait(DeviceState::waiting, "it has had the units that this run allows");
  } else if (health_.is_test_due()) {
    test_device(stop);
    return true;
  } else if (!health_.is_fit()) {
    wait(DeviceState::failed, health_.problem());
  } else if (const auto next =
                 std::ranges::find(units, PendingUnit::Stage::ready, &PendingUnit::stage);
             next != units.end()) {
    work_on(next->ticket, stop);
    return true;
  } else {
    wait(
        DeviceState::waiting, fetcher_.why_waiting(),
        order.action == Action::run ? UnitFetcher::Demand::next_unit : UnitFetcher::Demand::inputs);
  }
  return false;
}

void DeviceWorker::wait(DeviceState state, std::string reason, UnitFetcher::Demand demand) {
  fetcher_.demand(demand);
  device_.show(state, std::move(reason));
}

bool DeviceWorker::is_due_back(const PendingUnit& unit, Action action) const {
  if (unit.stage == PendingUnit::Stage::hopeless) return true;
  // On another kind of device it would end otherwise, and count as an error.
  const auto& replay = unit.ticket->unit.replay;
  if (replay && replay->kind && health_.is_fit() && replay->kind != device_.kind()) return true;
  const bool begun = parts_.units.has_begun(unit.ticket->id);
  // One that cannot leave yet may as well be there when the pause ends.
  const bool is_worth_it =
      (unit.ticket->unit.divisible || !begun) && !parts_.servers.network.why_closed();
  return action == Action::hand_back || (action == Action::pause_for_long && is_worth_it) ||
         (action == Action::finish && !begun);
}

bool DeviceWorker::give_back_what_is_due(const Order& order, const std::stop_token& stop) {
  const auto units = fetcher_.in_hand();
  const auto due = std::ranges::find_if(
      units, [&](const PendingUnit& each) { return is_due_back(each, order.action); });
  if (due == units.end()) return false;
  const auto& [ticket, stage, reason] = *due;
  wait(DeviceState::waiting, "handing a unit back");
  if (stage == PendingUnit::Stage::hopeless) {
    spdlog::error("{}: {}; giving it up", ticket->label(), reason);
    hand_to_outbox(ticket, {.ticket = ticket->id, .failure = reason});
    back_off(reason);
  } else {
    hand_to_outbox(ticket, wrap_up(*ticket, stop));
  }
  return true;
}

void DeviceWorker::test_device(const std::stop_token& stop) {
  fetcher_.demand(UnitFetcher::Demand::nothing);
  is_testing_ = true;
  const boost::scope::defer_guard end([this] { is_testing_ = false; });
  health_.test(stop);
  if (health_.is_fit() || stop.stop_requested()) return;
  try {
    while (give_back_what_is_due({.action = Action::pause_for_long}, stop)) {
    }
  } catch (const Error& failure) {
    spdlog::error("cannot hand a unit back, so it is kept: {}", failure.what());
  }
}

void DeviceWorker::work_on(const Signed<Ticket>& ticket, const std::stop_token& stop) {
  fetcher_.demand(UnitFetcher::Demand::nothing, ticket->id);
  device_.prepare_kernel_cache(false);
  auto running =
      std::make_unique<Computation>(parts_, device_, fetcher_, ticket, std::nullopt, stop);
  while (running) {
    auto next = device_.info().is_gpu ? set_up_next(*running, stop) : nullptr;
    const CoreOutcome outcome = running->finish();
    const bool is_done_with =
        outcome.asked_back ||
        (outcome.result && outcome.result->steps == running->ticket()->unit.steps);
    if (next && is_done_with && !outcome.failure) {
      running->core().pass_turn();
    } else if (next) {
      next->halt();
    }
    settle(running->ticket(), outcome, stop);
    running = std::move(next);
  }
}

std::unique_ptr<Computation> DeviceWorker::set_up_next(Computation& running,
                                                       const std::stop_token& stop) {
  const auto is_next = [&](const PendingUnit& each) {
    return each.stage == PendingUnit::Stage::ready && each.ticket->id != running.ticket()->id &&
           !is_due_back(each, Action::run);
  };
  while (!running.core().ends_within(kLookForNextUnit)) {
    const auto units = fetcher_.in_hand();
    const auto next = std::ranges::find_if(units, is_next);
    if (next == units.end() || !running.ends_soon() || device_.order().action != Action::run)
      continue;
    // The cache can be emptied only while no core runs.
    if (device_.is_kernel_cache_full()) break;
    return std::make_unique<Computation>(parts_, device_, fetcher_, next->ticket,
                                         running.core().next_turn(), stop);
  }
  return nullptr;
}

void DeviceWorker::settle(const Signed<Ticket>& ticket, const CoreOutcome& outcome,
                          const std::stop_token& stop) {
  UnitNotes notes = parts_.units.notes(ticket->id);
  if (outcome.result) log_speed(*ticket, *outcome.result);
  if (outcome.result && outcome.result->steps == ticket->unit.steps) {
    hand_to_outbox(ticket, manifest_of(*ticket, *outcome.result));
    trouble_.succeed();
    return;
  }

  if (std::exchange(notes.checkpointed, outcome.checkpointed) < outcome.checkpointed) {
    notes.failures_in_a_row = 0;
    trouble_.succeed();
  }
  notes.failures += outcome.failure ? 1 : 0;
  notes.failures_in_a_row += outcome.failure ? 1 : 0;
  if (outcome.failure) {
    notes.log.push_back(fmt::format(
        "On {} ({}), some time after step {}: {}", printable(device_.info().name, 100),
        device_.info().id, ticket->unit.first_step + outcome.checkpointed, *outcome.failure));
  }
  parts_.units.save_notes(ticket->id, notes);
  if (outcome.failure) {
    take_failure(ticket, notes, *outcome.failure, stop);
  } else if (outcome.asked_back) {
    hand_to_outbox(ticket,
                   outcome.result ? manifest_of(*ticket, *outcome.result) : wrap_up(*ticket, stop));
  }
}

void DeviceWorker::log_speed(const Ticket& ticket, const RunResult& result) {
  const auto earlier = std::exchange(last_step_at_, result.last_step_at);
  if (result.steps < ticket.unit.steps) {
    spdlog::info("{}: stopped at step {}, with a checkpoint", ticket.label(),
                 with_commas(result.steps));
    return;
  }
  spdlog::info(
      "{}: finished on {} at {:.5g} ns/day{}", ticket.label(), device_.info().id,
      result.ns_per_day(),
      earlier ? fmt::format(", after a gap of {}", describe(result.first_step_at - *earlier)) : "");
}

void DeviceWorker::take_failure(const Signed<Ticket>& ticket, const UnitNotes& notes,
                                const std::string& failure, const std::stop_token& stop) {
  const bool hopeless =
      notes.failures_in_a_row >= kMaxFailuresInARow || notes.failures >= kMaxFailures;
  spdlog::error("{}: {}; {}", ticket->label(), failure,
                hopeless ? "giving it up" : "trying again from the last checkpoint");
  back_off("its core failed: " + failure);
  wait(DeviceState::waiting, trouble_reason_);
  health_.doubt();
  if (!hopeless) {
    if (!parts_.cache.missing(*ticket).empty()) fetcher_.fetch_inputs_again(ticket->id);
    return;
  }
  Manifest manifest;
  try {
    manifest = wrap_up(*ticket, stop);
  } catch (const Error& error) {
    if (stop.stop_requested()) return;
    spdlog::error("{}: cannot save its steps: {}", ticket->label(), error.what());
  }
  if (manifest.files.empty()) {
    manifest = {.ticket = ticket->id,
                .files = parts_.units.write_log(ticket->id, notes),
                .failure = failure};
  }
  hand_to_outbox(ticket, manifest);
  // Only a server can tell a broken project from a bad device, so the self-test alone decides here.
  trouble_.succeed();
}

Manifest DeviceWorker::wrap_up(const Ticket& ticket, const std::stop_token& stop) {
  RunResult result;
  if (parts_.units.has_begun(ticket.id)) {
    device_.prepare_kernel_cache(false);
    CoreHooks hooks = device_.core_hooks(stop);
    hooks.ticket = ticket.id;
    result = run_core(WrapUpJob{.unit = ticket.unit,
                                .inputs = parts_.cache.paths(ticket),
                                .folder = parts_.units.work_folder(ticket.id)},
                      hooks);
  }
  spdlog::info("{}: handing it back, with {} done", ticket.label(), count_of(result.steps, "step"));
  return manifest_of(ticket, result);
}

Manifest DeviceWorker::manifest_of(const Ticket& ticket, const RunResult& result) const {
  if (result.steps == 0) return {.ticket = ticket.id};
  Manifest manifest{.ticket = ticket.id,
                    .steps = result.steps,
                    .energies = result.energies,
                    .seeds = result.seeds,
                    .engine = result.engine};
  if (!steps_count(ticket.unit, result.steps)) return manifest;
  auto names = ticket.unit.result_files();
  if (fs::exists(parts_.units.work_folder(ticket.id) / file_name::kStretches))
    names.emplace_back(file_name::kStretches);
  for (const std::string& name : names) {
    const os::ReadableFile file(parts_.units.work_folder(ticket.id) / name);
    manifest.files.push_back({.name = name, .sha256 = sha256_of_file(file), .size = file.size()});
  }
  return manifest;
}

void DeviceWorker::hand_to_outbox(const Signed<Ticket>& ticket, Manifest manifest) {
  if (const auto log = parts_.units.notes(ticket->id).log; !log.empty() && !manifest.failure) {
    manifest.trouble = log.back();
  }
  const auto sealed = Signed<Manifest>::sign(manifest, parts_.servers.host_key);
  parts_.units.finish(sealed);
  if (const FileRef* state = find_file(manifest.files, file_name::kState)) {
    parts_.cache.adopt(parts_.units.work_folder(ticket->id) / state->name, state->sha256);
  }
  if (manifest.failure) ++failed_units_;
  outbox_.add({.ticket = ticket, .manifest = sealed});
  fetcher_.remove(ticket->id);
}

void DeviceWorker::back_off(std::string reason) {
  trouble_.fail(parts_.clock.steady(), random_);
  trouble_reason_ = std::move(reason);
}

}  // namespace foldpost
