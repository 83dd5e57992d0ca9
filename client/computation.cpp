#include "client/computation.hpp"

#include <spdlog/spdlog.h>

#include "client/heart.hpp"

namespace foldpost {
namespace {

constexpr int kLogEveryPercent = 10;

Pace pace_of(const Station& station) {
  const DeviceRules rules = station.rules();
  return {.duty = rules.duty,
          .max_temperature = station.device().is_gpu ? rules.max_temperature : std::nullopt};
}

class Computation {
 public:
  Computation(Host& host, Station& station, Supplier& supplier, const Ticket& ticket,
              const UnitNotes& notes)
      : host_(host),
        station_(station),
        supplier_(supplier),
        ticket_(ticket),
        heart_(host, ticket, notes.taken_at.value_or(ticket.issued_at)),
        hooks_(station.core_hooks(halt_.get_token())),
        pace_(pace_of(station)),
        progress_{.steps = notes.checkpointed, .checkpointed = notes.checkpointed} {}

  Stint run(const std::stop_token& stop) {
    const std::stop_callback pass_on(stop, [&] { halt_.request_stop(); });
    hooks_.on_progress = std::bind_front(&Computation::take_progress, this);
    hooks_.on_tick = std::bind_front(&Computation::follow_orders, this);
    hooks_.ticket = ticket_.id;
    show("starting");
    Stint stint;
    try {
      stint.result = run_core(RunJob{.unit = ticket_.unit,
                                     .limits = ticket_.limits,
                                     .inputs = host_.cache.paths(ticket_),
                                     .folder = host_.units.work_folder(ticket_.id),
                                     .device = station_.device().address,
                                     .pace = pace_},
                              hooks_);
    } catch (const os::DiskFull&) {
      throw;
    } catch (const Error& error) {
      if (!halt_.stop_requested()) stint.failure = printable(error.what());
    }
    stint.asked_back = heart_.is_asked_back();
    stint.checkpointed = progress_.checkpointed;
    return stint;
  }

 private:
  void follow_orders(os::Process& core) {
    const Order order = station_.order();
    // A core with another setup goes on from the checkpoint.
    if (!order.computes() || heart_.is_asked_back() || station_.core_setup() != hooks_.setup) {
      halt_.request_stop();
    }
    if (const Pace pace = pace_of(station_); std::exchange(pace_, pace) != pace) {
      core.write_line(encode(pace));
    }
    const auto steps_left = static_cast<double>(ticket_.unit.steps - progress_.steps);
    const bool ends_soon = steps_left < progress_.steps_per_second * to_seconds(supplier_.lead());
    const bool wants_next = ends_soon && order.action == Action::run && !halt_.stop_requested();
    supplier_.demand(wants_next ? Supplier::Demand::next_unit : Supplier::Demand::nothing,
                     ticket_.id);
  }

  void take_progress(const Progress& progress, os::Process& /*core*/) {
    require_between("the core's count of steps", progress.steps, 0, ticket_.unit.steps);
    const auto tenth = [&](std::int64_t steps) {
      return steps * 100 / ticket_.unit.steps / kLogEveryPercent;
    };
    if (tenth(progress.steps) > tenth(progress_.steps) && progress.ns_per_day > 0) {
      spdlog::info("{}: {}% done, {:.4g} ns/day", ticket_.label(),
                   progress.steps * 100 / ticket_.unit.steps, progress.ns_per_day);
    }
    progress_ = progress;
    heart_.note_steps(progress.steps);
    show(remark());
  }

  [[nodiscard]] std::optional<std::string> remark() const {
    if (pace_.max_temperature && progress_.cooling) {
      return fmt::format("cooling down, as it reached its limit of {} \u00B0C",
                         *pace_.max_temperature);
    }
    if (pace_.max_temperature && !progress_.temperature && progress_.steps_per_second > 0) {
      return "its temperature cannot be read, so max_temperature does nothing";
    }
    if (const Order order = station_.order(); order.action == Action::finish) return order.reason;
    return pace_.duty < 100 ? std::optional(fmt::format("at {}% duty", pace_.duty)) : std::nullopt;
  }

  void show(std::optional<std::string> remark) {
    station_.show({.ticket = ticket_.id, .progress = progress_, .age = heart_.age()},
                  std::move(remark));
  }

  Host& host_;
  Station& station_;
  Supplier& supplier_;
  const Ticket& ticket_;
  Heart heart_;
  std::stop_source halt_;
  CoreHooks hooks_;
  Pace pace_;
  Progress progress_;
};

}  // namespace

Stint compute(Host& host, Station& station, Supplier& supplier, const Ticket& ticket,
              const UnitNotes& notes, const std::stop_token& stop) {
  return Computation(host, station, supplier, ticket, notes).run(stop);
}

}  // namespace foldpost
