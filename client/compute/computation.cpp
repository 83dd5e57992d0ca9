#include "client/compute/computation.hpp"

#include <spdlog/spdlog.h>

namespace foldpost {
namespace {

constexpr int kLogEveryPercent = 10;

Pace pace_of(const ManagedDevice& device) {
  const DeviceRules rules = device.rules();
  return {.duty = rules.duty,
          .max_temperature = device.info().is_gpu ? rules.max_temperature : std::nullopt};
}

}  // namespace

Computation::Computation(const Parts& parts, ManagedDevice& device, UnitFetcher& fetcher,
                         Signed<Ticket> ticket, std::optional<Turn> turn,
                         const std::stop_token& stop)
    : parts_(parts),
      device_(device),
      fetcher_(fetcher),
      ticket_(std::move(ticket)),
      turn_(std::move(turn)),
      notes_(parts.units.notes(ticket_->id)),
      heartbeats_(parts.clock, parts.servers, parts.space, *ticket_,
                  notes_.taken_at.value_or(ticket_->issued_at)),
      pass_on_stop_(stop, [this] { halt(); }),
      setup_(device.core_setup()),
      pace_(pace_of(device)),
      progress_{.steps = notes_.checkpointed, .checkpointed = notes_.checkpointed},
      launched_at_(parts.clock.steady()),
      core_(job(), hooks()) {}

RunJob Computation::job() const {
  return {.unit = ticket_->unit,
          .limits = ticket_->limits,
          .inputs = parts_.cache.paths(*ticket_),
          .folder = parts_.units.work_folder(ticket_->id),
          .device = device_.info().address,
          .pace = pace_,
          .tuning_file = device_.tuning_file(*ticket_),
          .comparison_limit = device_.rules().hang_limit / 4,
          .kind = device_.kind()};
}

CoreHooks Computation::hooks() {
  CoreHooks hooks = device_.core_hooks(halt_.get_token());
  hooks.on_progress = [this](const Progress& progress, os::Process&) { take_progress(progress); };
  hooks.on_stage = std::bind_front(&Computation::take_stage, this);
  hooks.on_tick = std::bind_front(&Computation::follow_orders, this);
  hooks.turn = turn_;
  hooks.ticket = ticket_->id;
  return hooks;
}

CoreOutcome Computation::finish() {
  CoreOutcome outcome;
  try {
    outcome.result = core_.result();
  } catch (const os::DiskFull&) {
    throw;
  } catch (const CoreInterrupted& interruption) {
    if (!is_halted())
      spdlog::warn("{}: {}; that is no failure", ticket_->label(), interruption.what());
  } catch (const Error& error) {
    if (!got_device_at_ && turn_ && !is_halted()) {
      spdlog::warn("{}: {}, beside the running unit; it will be tried alone", ticket_->label(),
                   error.what());
    } else if (!is_halted()) {
      outcome.failure = printable(error.what());
    }
  }
  if (got_device_at_) fetcher_.note_time(ticket_->origin, parts_.clock.steady() - *got_device_at_);
  outcome.asked_back = heartbeats_.is_asked_back();
  outcome.checkpointed = progress_.checkpointed;
  return outcome;
}

void Computation::follow_orders(os::Process& core) {
  const Order order = device_.order();
  const bool may_go_on = has_turn() ? order.computes() : order.action == Action::run;
  // A core with another setup goes on from the checkpoint.
  if (!may_go_on || heartbeats_.is_asked_back() || device_.core_setup() != setup_) halt();
  if (const Pace pace = pace_of(device_); std::exchange(pace_, pace) != pace) {
    core.write_line(encode(pace));
  }
  if (!has_turn() || has_left_device_) return;
  if (!got_device_at_) {
    got_device_at_ = parts_.clock.steady();
    show("starting");
  }
  const auto steps_left = static_cast<double>(ticket_->unit.steps - progress_.steps);
  ends_soon_ = steps_left < progress_.steps_per_second * to_seconds(fetcher_.lead());
  const bool wants_next = ends_soon() && order.action == Action::run;
  fetcher_.demand(wants_next ? UnitFetcher::Demand::next_unit : UnitFetcher::Demand::nothing,
                  ticket_->id);
}

void Computation::take_progress(const Progress& progress) {
  const std::int64_t all_steps = ticket_->unit.steps;
  require_between("the core's count of steps", progress.steps, 0, all_steps);
  note_set_up();
  if (!got_device_at_) got_device_at_ = parts_.clock.steady();
  const auto tenth = [&](std::int64_t steps) { return steps * 100 / all_steps / kLogEveryPercent; };
  if (tenth(progress.steps) > tenth(progress_.steps) && progress.ns_per_day > 0) {
    spdlog::info("{}: {}% done, {:.4g} ns/day", ticket_->label(), progress.steps * 100 / all_steps,
                 progress.ns_per_day);
  }
  progress_ = progress;
  heartbeats_.note_steps(progress.steps);
  if (!has_left_device_) show(remark());
}

void Computation::take_stage(CoreStage stage) {
  if (stage == CoreStage::left_device) {
    has_left_device_ = true;
  } else if (!is_set_up_) {
    spdlog::info("{}: ready to follow the running unit", ticket_->label());
    note_set_up();
  }
}

void Computation::note_set_up() {
  if (std::exchange(is_set_up_, true) || !device_.info().is_gpu) return;
  fetcher_.note_set_up(parts_.clock.steady() - launched_at_);
}

std::optional<std::string> Computation::remark() const {
  if (pace_.max_temperature && progress_.cooling) {
    return fmt::format("cooling down, as it reached its limit of {} \u00B0C",
                       *pace_.max_temperature);
  }
  if (pace_.max_temperature && !progress_.temperature && progress_.steps_per_second > 0) {
    return "its temperature cannot be read, so max_temperature does nothing";
  }
  if (const Order order = device_.order(); order.action == Action::finish) return order.reason;
  if (pace_.duty == 100 && progress_.is_tuning) return "finding its fastest settings as it goes";
  return pace_.duty < 100 ? std::optional(fmt::format("at {}% duty", pace_.duty)) : std::nullopt;
}

void Computation::show(std::optional<std::string> remark) {
  device_.show({.ticket = ticket_->id, .progress = progress_, .age = heartbeats_.age()},
               std::move(remark));
}

}  // namespace foldpost
