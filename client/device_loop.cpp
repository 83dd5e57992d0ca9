#include "client/device_loop.hpp"

#include <spdlog/spdlog.h>

#include "common/protocol/points.hpp"

namespace foldpost {
namespace {

constexpr std::int64_t kMaxFailuresInARow = 3;
constexpr std::int64_t kMaxFailures = 10;
constexpr Duration kLookAgain = 30s;
constexpr Duration kLookForNextUnit = 500ms;

}  // namespace

DeviceLoop::DeviceLoop(Host& host, Outbox& outbox, Station& station, Quota& quota,
                       const std::vector<Signed<Ticket>>& unfinished)
    : host_(host),
      outbox_(outbox),
      station_(station),
      quota_(quota),
      fitness_(host, station),
      supplier_(host, station, quota, unfinished),
      thread_(std::bind_front(&DeviceLoop::run, this)) {}

void DeviceLoop::run(const std::stop_token& stop) {
  std::int64_t generation = host_.settings.generation();
  while (!stop.stop_requested()) {
    const auto seen = host_.changed.mark();
    // The owner has acted, and expects to see it.
    if (const auto latest = host_.settings.generation();
        std::exchange(generation, latest) != latest) {
      trouble_.succeed();
    }
    const Duration rest = trouble_.remaining(host_.clock.steady());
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
                    describe(trouble_.remaining(host_.clock.steady())));
      continue;
    }
    host_.changed.wait(seen, rest > Duration::zero() ? rest : kLookAgain, stop);
  }
  supplier_.demand(Supplier::Demand::nothing);
}

bool DeviceLoop::step(const std::stop_token& stop) {
  const Order order = station_.order();
  if (give_back_what_is_due(order, stop)) return true;
  const auto units = supplier_.in_hand();
  if (!order.computes() || (units.empty() && order.action == Action::finish)) {
    wait(station_.in_use() ? DeviceState::paused : DeviceState::unused, order.reason);
  } else if (units.empty() && quota_.is_spent()) {
    wait(DeviceState::waiting, "it has had the units that --units allows");
  } else if (fitness_.is_test_due()) {
    test_device(stop);
    return true;
  } else if (!fitness_.is_fit()) {
    wait(DeviceState::failed, fitness_.problem());
  } else if (const auto next = std::ranges::find(units, Supply::Stage::ready, &Supply::stage);
             next != units.end()) {
    work_on(next->ticket, stop);
    return true;
  } else {
    wait(DeviceState::waiting, supplier_.why_waiting(),
         order.action == Action::run ? Supplier::Demand::next_unit : Supplier::Demand::inputs);
  }
  return false;
}

void DeviceLoop::wait(DeviceState state, std::string reason, Supplier::Demand demand) {
  supplier_.demand(demand);
  station_.show(state, std::move(reason));
}

bool DeviceLoop::is_due_back(const Supply& unit, Action action) const {
  if (unit.stage == Supply::Stage::unsuitable || unit.stage == Supply::Stage::hopeless) return true;
  const bool begun = host_.units.has_begun(unit.ticket->id);
  // One that cannot leave yet may as well be there when the pause ends.
  const bool is_worth_it = (unit.ticket->unit.divisible || !begun) && !host_.line.why_closed();
  return action == Action::hand_back || (action == Action::pause_for_long && is_worth_it) ||
         (action == Action::finish && !begun);
}

bool DeviceLoop::give_back_what_is_due(const Order& order, const std::stop_token& stop) {
  const auto units = supplier_.in_hand();
  const auto due = std::ranges::find_if(
      units, [&](const Supply& each) { return is_due_back(each, order.action); });
  if (due == units.end()) return false;
  const auto& [ticket, stage, reason] = *due;
  wait(DeviceState::waiting, "handing a unit back");
  if (stage == Supply::Stage::hopeless) {
    spdlog::error("{}: {}; giving it up", ticket->label(), reason);
    send_off(ticket, {.ticket = ticket->id, .failure = reason});
    back_off(reason);
  } else {
    send_off(ticket, wrap_up(*ticket, stop));
  }
  return true;
}

void DeviceLoop::test_device(const std::stop_token& stop) {
  supplier_.demand(Supplier::Demand::nothing);
  fitness_.test(stop);
  if (fitness_.is_fit() || stop.stop_requested()) return;
  try {
    while (give_back_what_is_due({.action = Action::pause_for_long}, stop)) {
    }
  } catch (const Error& failure) {
    spdlog::error("cannot hand a unit back, so it is kept: {}", failure.what());
  }
}

void DeviceLoop::work_on(const Signed<Ticket>& ticket, const std::stop_token& stop) {
  supplier_.demand(Supplier::Demand::nothing, ticket->id);
  station_.prepare_kernel_cache(false);
  auto running =
      std::make_unique<Computation>(host_, station_, supplier_, ticket, std::nullopt, stop);
  while (running) {
    auto next = station_.device().is_gpu ? set_up_next(*running, stop) : nullptr;
    const Stint stint = running->finish();
    const bool is_done_with =
        stint.asked_back || (stint.result && stint.result->steps == running->ticket()->unit.steps);
    if (next && is_done_with && !stint.failure) {
      running->core().pass_turn();
    } else if (next) {
      next->halt();
    }
    settle(running->ticket(), stint, stop);
    running = std::move(next);
  }
}

std::unique_ptr<Computation> DeviceLoop::set_up_next(Computation& running,
                                                     const std::stop_token& stop) {
  const auto is_next = [&](const Supply& each) {
    return each.stage == Supply::Stage::ready && each.ticket->id != running.ticket()->id;
  };
  while (!running.core().ends_within(kLookForNextUnit)) {
    const auto units = supplier_.in_hand();
    const auto next = std::ranges::find_if(units, is_next);
    if (next == units.end() || !running.ends_soon() || station_.order().action != Action::run)
      continue;
    // The cache can be emptied only while no core runs.
    if (station_.is_kernel_cache_full()) break;
    return std::make_unique<Computation>(host_, station_, supplier_, next->ticket,
                                         running.core().next_turn(), stop);
  }
  return nullptr;
}

void DeviceLoop::settle(const Signed<Ticket>& ticket, const Stint& stint,
                        const std::stop_token& stop) {
  UnitNotes notes = host_.units.notes(ticket->id);
  if (stint.result) log_speed(*ticket, *stint.result);
  if (stint.result && stint.result->steps == ticket->unit.steps) {
    send_off(ticket, manifest_of(*ticket, *stint.result));
    fitness_.note_finished_unit();
    trouble_.succeed();
    return;
  }

  if (std::exchange(notes.checkpointed, stint.checkpointed) < stint.checkpointed) {
    notes.failures_in_a_row = 0;
    trouble_.succeed();
  }
  notes.failures += stint.failure ? 1 : 0;
  notes.failures_in_a_row += stint.failure ? 1 : 0;
  if (stint.failure) {
    notes.log.push_back(fmt::format("On {} ({}), some time after step {}: {}",
                                    printable(station_.device().name, 100), station_.device().id,
                                    ticket->unit.first_step + stint.checkpointed, *stint.failure));
  }
  host_.units.save_notes(ticket->id, notes);
  if (stint.failure) {
    take_failure(ticket, notes, *stint.failure, stop);
  } else if (stint.asked_back) {
    send_off(ticket, stint.result ? manifest_of(*ticket, *stint.result) : wrap_up(*ticket, stop));
  }
}

void DeviceLoop::log_speed(const Ticket& ticket, const RunResult& result) {
  const auto earlier = std::exchange(last_step_at_, result.last_step_at);
  if (result.steps < ticket.unit.steps) {
    spdlog::info("{}: stopped at step {}, with a checkpoint", ticket.label(),
                 with_commas(result.steps));
    return;
  }
  spdlog::info(
      "{}: finished on {} at {:.5g} ns/day{}", ticket.label(), station_.device().id,
      result.ns_per_day(),
      earlier ? fmt::format(", after a gap of {}", describe(result.first_step_at - *earlier)) : "");
}

void DeviceLoop::take_failure(const Signed<Ticket>& ticket, const UnitNotes& notes,
                              const std::string& failure, const std::stop_token& stop) {
  const bool hopeless =
      notes.failures_in_a_row >= kMaxFailuresInARow || notes.failures >= kMaxFailures;
  spdlog::error("{}: {}; {}", ticket->label(), failure,
                hopeless ? "giving it up" : "trying again from the last checkpoint");
  back_off("its core failed: " + failure);
  wait(DeviceState::waiting, trouble_reason_);
  fitness_.doubt();
  if (!hopeless) {
    if (!host_.cache.missing(*ticket).empty()) supplier_.fetch_inputs_again(ticket->id);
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
                .files = host_.units.write_log(ticket->id, notes),
                .failure = failure};
  }
  send_off(ticket, manifest);
  fitness_.note_given_up(failure);
}

Manifest DeviceLoop::wrap_up(const Ticket& ticket, const std::stop_token& stop) {
  RunResult result;
  if (host_.units.has_begun(ticket.id)) {
    station_.prepare_kernel_cache(false);
    CoreHooks hooks = station_.core_hooks(stop);
    hooks.ticket = ticket.id;
    result = run_core(WrapUpJob{.unit = ticket.unit,
                                .inputs = host_.cache.paths(ticket),
                                .folder = host_.units.work_folder(ticket.id)},
                      hooks);
  }
  spdlog::info("{}: handing it back, with {} done", ticket.label(), count_of(result.steps, "step"));
  return manifest_of(ticket, result);
}

Manifest DeviceLoop::manifest_of(const Ticket& ticket, const RunResult& result) const {
  if (result.steps == 0) return {.ticket = ticket.id};
  Manifest manifest{.ticket = ticket.id,
                    .steps = result.steps,
                    .energies = result.energies,
                    .seeds = result.seeds,
                    .engine = result.engine};
  if (!steps_count(ticket.unit, result.steps)) return manifest;
  for (const std::string name : {file_name::kState, file_name::kFrames, file_name::kGlobals}) {
    if (name == file_name::kGlobals && !ticket.unit.globals_steps) continue;
    const os::ReadableFile file(host_.units.work_folder(ticket.id) / name);
    manifest.files.push_back({.name = name, .sha256 = sha256_of_file(file), .size = file.size()});
  }
  return manifest;
}

void DeviceLoop::send_off(const Signed<Ticket>& ticket, Manifest manifest) {
  if (const auto log = host_.units.notes(ticket->id).log; !log.empty() && !manifest.failure) {
    manifest.trouble = log.back();
  }
  const auto sealed = Signed<Manifest>::sign(manifest, host_.folder.host_key);
  host_.units.finish(sealed);
  if (const FileRef* state = find_file(manifest.files, file_name::kState)) {
    host_.cache.adopt(host_.units.work_folder(ticket->id) / state->name, state->sha256);
  }
  if (manifest.failure) ++failed_units_;
  outbox_.add({.ticket = ticket, .manifest = sealed});
  supplier_.remove(ticket->id);
}

void DeviceLoop::back_off(std::string reason) {
  trouble_.fail(host_.clock.steady(), random_);
  trouble_reason_ = std::move(reason);
}

}  // namespace foldpost
