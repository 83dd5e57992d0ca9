#include "client/status.hpp"

#include <set>

#include "client/activity.hpp"
#include "client/client_folder.hpp"
#include "client/server_health.hpp"
#include "client/unit_store.hpp"

namespace foldpost {
namespace {

constexpr std::ptrdiff_t kSettledShown = 10;

UnitStatus status_of(const Ticket& ticket) {
  return {.ticket = ticket.id,
          .origin = ticket.origin,
          .unit = ticket.unit,
          .issued_at = ticket.issued_at};
}

UnitStatus status_of(const SettledUnit& settled) {
  UnitStatus status = status_of(settled.ticket.peek<Ticket>());
  const auto manifest = settled.manifest.peek<Manifest>();
  status.steps_done = manifest.steps;
  if (settled.receipt) {
    const auto receipt = settled.receipt->peek<Receipt>();
    status.stage = Stage::credited;
    status.answered_by = receipt.server;
    status.points = receipt.points;
    if (receipt.no_bonus) status.note = "no bonus: " + *receipt.no_bonus;
    if (manifest.failure) status.note = "failed: " + *manifest.failure;
  } else if (settled.refusal) {
    const auto refusal = settled.refusal->peek<Refusal>();
    status.stage = Stage::refused;
    status.answered_by = refusal.server;
    status.note = refusal.reason;
  }
  return status;
}

UnitStatus status_of(const HeldUnit& held, const std::optional<RunningUnit>& running) {
  UnitStatus status = status_of(*held.ticket);
  if (held.manifest) {
    status.stage = Stage::waiting;
    status.steps_done = (*held.manifest)->steps;
  } else if (running && running->ticket == status.ticket) {
    status.stage = Stage::running;
    status.steps_done = running->progress.steps;
    status.ns_per_day = running->progress.ns_per_day;
  }
  return status;
}

std::string describe(const UnitStatus& status) {
  const std::string note = status.note ? fmt::format(" ({})", printable(*status.note)) : "";
  switch (status.stage) {
    case Stage::queued:
      return "not running just now";
    case Stage::running:
      return fmt::format("running, {}% done, {:.4g} ns/day",
                         status.steps_done * 100 / status.unit.steps,
                         status.ns_per_day.value_or(0));
    case Stage::waiting:
      return "finished; kept until a server takes it";
    case Stage::credited:
      return fmt::format("{} from {}{}", count_of(status.points.value_or(0), "point"),
                         status.answered_by.value_or(""), note);
    case Stage::refused:
      return fmt::format("refused by {}{}", status.answered_by.value_or(""), note);
  }
  std::unreachable();
}

}  // namespace

ClientStatus read_status(const fs::path& folder) {
  const ClientFolder client = ClientFolder::open(folder);
  ClientStatus status{.name = client.settings.name,
                      .team = client.settings.team,
                      .active = os::is_locked(client.lock_file())};
  const auto activity = status.active ? Activity::read(client.path) : std::nullopt;
  if (activity) {
    status.device =
        fmt::format("{} ({})", activity->device.device.id, activity->device.device.name);
  }

  // In the order that a unit moves, so that one which is settled meanwhile is not missed.
  const UnitStore store(os::real_disk(), client.path);
  const auto held = store.held();
  std::set<TicketId> settled;
  for (const SettledUnit& unit : store.settled()) {
    const UnitStatus& added = status.units.emplace_back(status_of(unit));
    settled.insert(added.ticket);
    status.points += added.points.value_or(0);
    ++(added.stage == Stage::credited ? status.receipts : status.refused);
  }
  std::ranges::sort(status.units, {}, &UnitStatus::issued_at);
  status.units.erase(status.units.begin(),
                     status.units.end() - std::min(kSettledShown, std::ssize(status.units)));
  for (const HeldUnit& unit : held) {
    if (settled.contains(unit.ticket->id)) continue;
    const Stage stage =
        status.units.emplace_back(status_of(unit, activity ? activity->running : std::nullopt))
            .stage;
    status.queued += stage == Stage::queued ? 1 : 0;
    status.running += stage == Stage::running ? 1 : 0;
    status.waiting += stage == Stage::waiting ? 1 : 0;
  }

  const os::Clock& clock = os::real_clock();
  for (const auto& [server, trouble] : ServerHealth::saved(client.path)) {
    const Instant now = clock.steady();
    status.servers.emplace_back(server, trouble.problem,
                                Backoff::restore(trouble.wait, now, clock.now()).remaining(now));
  }
  return status;
}

void print_status(const ClientStatus& status) {
  fmt::println("{}, team {}: {} from {}", status.name, status.team,
               count_of(status.points, "point"), count_of(status.receipts, "receipt"));
  if (status.active) {
    fmt::println("The client is running{}.", status.device ? " on " + *status.device : "");
  } else {
    fmt::println("The client is not running: start it with 'foldpost-client run'.");
  }
  fmt::println("Units: {} running, {} queued, {} waiting to be returned, {} refused",
               status.running, status.queued, status.waiting, status.refused);
  for (const UnitStatus& unit : status.units) {
    fmt::println("  {}: {}", unit.unit.describe(), describe(unit));
  }
  for (const ServerWait& wait : status.servers) {
    fmt::println("Last call to {}: {}{}", wait.server, wait.problem,
                 wait.retry_in > Duration::zero()
                     ? "; next try in " + foldpost::describe(wait.retry_in)
                     : "");
  }
}

}  // namespace foldpost
