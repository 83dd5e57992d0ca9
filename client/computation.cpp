#include "client/computation.hpp"

#include <spdlog/spdlog.h>

namespace foldpost {
namespace {

constexpr int kLogEveryPercent = 10;

Pace pace_of(const Station& station) {
  const DeviceRules rules = station.rules();
  return {.duty = rules.duty,
          .max_temperature = station.device().is_gpu ? rules.max_temperature : std::nullopt};
}

}  // namespace

Computation::Computation(Host& host, Station& station, Supplier& supplier, Signed<Ticket> ticket,
                         std::optional<Turn> turn, const std::stop_token& stop)
    : host_(host),
      station_(station),
      supplier_(supplier),
      ticket_(std::move(ticket)),
      turn_(std::move(turn)),
      notes_(host.units.notes(ticket_->id)),
      heart_(host, *ticket_, notes_.taken_at.value_or(ticket_->issued_at)),
      pass_on_stop_(stop, [this] { halt(); }),
      setup_(station.core_setup()),
      pace_(pace_of(station)),
      progress_{.steps = notes_.checkpointed, .checkpointed = notes_.checkpointed},
      launched_at_(host.clock.steady()),
      core_(job(), hooks()) {}

RunJob Computation::job() const {
  return {.unit = ticket_->unit,
          .limits = ticket_->limits,
          .inputs = host_.cache.paths(*ticket_),
          .folder = host_.units.work_folder(ticket_->id),
          .device = station_.device().address,
          .pace = pace_,
          .tuning_file = station_.tuning_file(*ticket_),
          .comparison_limit = station_.rules().hang_limit / 4};
}

CoreHooks Computation::hooks() {
  CoreHooks hooks = station_.core_hooks(halt_.get_token());
  hooks.on_progress = [this](const Progress& progress, os::Process&) { take_progress(progress); };
  hooks.on_stage = std::bind_front(&Computation::take_stage, this);
  hooks.on_tick = std::bind_front(&Computation::follow_orders, this);
  hooks.turn = turn_;
  hooks.ticket = ticket_->id;
  return hooks;
}

Stint Computation::finish() {
  Stint stint;
  try {
    stint.result = core_.result();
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
      stint.failure = printable(error.what());
    }
  }
  if (got_device_at_) supplier_.note_time(ticket_->origin, host_.clock.steady() - *got_device_at_);
  stint.asked_back = heart_.is_asked_back();
  stint.checkpointed = progress_.checkpointed;
  return stint;
}

void Computation::follow_orders(os::Process& core) {
  const Order order = station_.order();
  const bool may_go_on = has_turn() ? order.computes() : order.action == Action::run;
  // A core with another setup goes on from the checkpoint.
  if (!may_go_on || heart_.is_asked_back() || station_.core_setup() != setup_) halt();
  if (const Pace pace = pace_of(station_); std::exchange(pace_, pace) != pace) {
    core.write_line(encode(pace));
  }
  if (!has_turn() || has_left_device_) return;
  if (!got_device_at_) {
    got_device_at_ = host_.clock.steady();
    show("starting");
  }
  const auto steps_left = static_cast<double>(ticket_->unit.steps - progress_.steps);
  ends_soon_ = steps_left < progress_.steps_per_second * to_seconds(supplier_.lead());
  const bool wants_next = ends_soon() && order.action == Action::run;
  supplier_.demand(wants_next ? Supplier::Demand::next_unit : Supplier::Demand::nothing,
                   ticket_->id);
}

void Computation::take_progress(const Progress& progress) {
  const std::int64_t all_steps = ticket_->unit.steps;
  require_between("the core's count of steps", progress.steps, 0, all_steps);
  note_set_up();
  if (!got_device_at_) got_device_at_ = host_.clock.steady();
  const auto tenth = [&](std::int64_t steps) { return steps * 100 / all_steps / kLogEveryPercent; };
  if (tenth(progress.steps) > tenth(progress_.steps) && progress.ns_per_day > 0) {
    spdlog::info("{}: {}% done, {:.4g} ns/day", ticket_->label(), progress.steps * 100 / all_steps,
                 progress.ns_per_day);
  }
  progress_ = progress;
  heart_.note_steps(progress.steps);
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
  if (std::exchange(is_set_up_, true) || !station_.device().is_gpu) return;
  supplier_.note_set_up(host_.clock.steady() - launched_at_);
}

std::optional<std::string> Computation::remark() const {
  if (pace_.max_temperature && progress_.cooling) {
    return fmt::format("cooling down, as it reached its limit of {} \u00B0C",
                       *pace_.max_temperature);
  }
  if (pace_.max_temperature && !progress_.temperature && progress_.steps_per_second > 0) {
    return "its temperature cannot be read, so max_temperature does nothing";
  }
  if (const Order order = station_.order(); order.action == Action::finish) return order.reason;
  if (pace_.duty == 100 && progress_.is_tuning) return "finding its fastest settings as it goes";
  return pace_.duty < 100 ? std::optional(fmt::format("at {}% duty", pace_.duty)) : std::nullopt;
}

void Computation::show(std::optional<std::string> remark) {
  station_.show({.ticket = ticket_->id, .progress = progress_, .age = heart_.age()},
                std::move(remark));
}

}  // namespace foldpost
