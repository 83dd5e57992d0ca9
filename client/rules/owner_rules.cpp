#include "client/rules/owner_rules.hpp"

namespace foldpost {
namespace {

std::optional<std::string> why_pause(const DeviceRules& rules, const MachineState& machine,
                                     bool busy, LocalTime clock) {
  if (rules.mode == Mode::pause) return "paused until you resume";
  if (machine.lacks_rules) return "client.toml has a mistake";
  if (rules.paused_until > clock)
    return "paused until " + describe(rules.paused_until.value_or(clock));
  if (!rules.hours.includes(clock)) {
    return "outside its hours, until " + rules.hours.next_opening(clock);
  }
  if (rules.pause_on_battery && machine.on_battery) return "the machine is on its battery";
  for (const std::string& program : rules.pause_for_programs) {
    if (machine.programs.contains(program)) return printable(program) + " is running";
  }
  if (busy) {
    return fmt::format("other programs are using over {}% of the CPU",
                       rules.pause_when_busy.value_or(0));
  }
  return machine.disk_trouble;
}

/// As far as can be known beforehand.
Duration pause_ahead(const DeviceRules& rules, LocalTime clock) {
  const LocalTime free_at = std::max(rules.paused_until.value_or(clock), clock);
  return (free_at - clock) + rules.hours.until_open(free_at);
}

}  // namespace

Order OwnerRules::decide(const DeviceRules& rules, const MachineState& machine, LocalTime clock,
                         Instant now) {
  const auto reason = why_pause(rules, machine, is_busy(rules, machine.load, now), clock);
  paused_since_ = reason ? paused_since_.value_or(now) : std::optional<Instant>();
  if (machine.is_leaving)
    return {.action = Action::hand_back, .reason = "the client is about to exit"};
  if (rules.mode == Mode::hand_back)
    return {.action = Action::hand_back,
            .reason = "handing back, and then paused until you resume"};
  if (reason) {
    const Duration length = (now - paused_since_.value_or(now)) + pause_ahead(rules, clock);
    const bool is_long = rules.hand_back_after && length >= *rules.hand_back_after;
    return {.action = is_long ? Action::pause_for_long : Action::pause, .reason = *reason};
  }
  if (rules.mode == Mode::finish) {
    return {.action = Action::finish, .reason = "taking no more units until you resume"};
  }
  return {.action = Action::run};
}

bool OwnerRules::is_busy(const DeviceRules& rules, double load, Instant now) {
  const bool is_over = rules.pause_when_busy && load > static_cast<double>(*rules.pause_when_busy);
  const Instant since = turning_since_.value_or(now);
  if (!rules.pause_when_busy || now - since >= (busy_ ? kCalmAfter : kBusyAfter)) busy_ = is_over;
  turning_since_ = is_over == busy_ ? std::nullopt : std::optional(since);
  return busy_;
}

}  // namespace foldpost
