#include "client/run.hpp"

#include <spdlog/spdlog.h>

#include "client/activity.hpp"
#include "client/device_loop.hpp"
#include "common/os/shutdown.hpp"
#include "common/runner/core.hpp"

namespace foldpost {
namespace {

constexpr std::int64_t kMaxUnits = 1'000'000'000;

void wait_for_deliveries(Host& host, const Outbox& outbox, const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    const auto seen = host.changed.mark();
    if (outbox.tally().waiting == 0) return;
    host.changed.wait(seen, 1h, stop);
  }
}

}  // namespace

void run_client(const RunRequest& request, const fs::path& folder, os::Disk& disk) {
  const os::Shutdown shutdown;
  const std::stop_token stop = shutdown.token();
  require_between("--units", request.units.value_or(0), 0, kMaxUnits);
  Host host(ClientFolder::open(folder), disk, os::real_clock());
  const auto lock = os::try_lock(host.folder.lock_file());
  if (!lock) {
    throw Error("another client is running in {}: stop it, or give this one its own --dir",
                host.folder.path);
  }
  Activity::withdraw(host.folder.path);
  host.units.tidy();

  // Results go first: they need no device.
  Outbox outbox(host);
  const auto held = host.units.held();
  std::vector<Signed<Ticket>> unfinished;
  for (const HeldUnit& unit : held) {
    unit.manifest ? outbox.add({.ticket = unit.ticket, .manifest = *unit.manifest})
                  : unfinished.push_back(unit.ticket);
  }

  DeviceChoice choice;
  try {
    choice = run_core(DeviceJob{.device = request.device}, {.stop = stop});
  } catch (const Error& failure) {
    if (stop.stop_requested()) return;
    if (outbox.tally().waiting > 0) {
      spdlog::error("{}; exiting once the finished units are returned", failure.what());
    }
    wait_for_deliveries(host, outbox, stop);
    throw;
  }
  spdlog::info("computing on {} ({}): {}", choice.device.id, choice.device.name, choice.reason);
  Activity{.device = choice}.publish(host.folder.path);
  DeviceLoop loop(host, outbox, choice, std::move(unfinished),
                  request.units.transform([&](std::int64_t wanted) {
                    return std::max<std::int64_t>(wanted - std::ssize(held), 0);
                  }));
  loop.run(stop);
  wait_for_deliveries(host, outbox, stop);

  if (stop.stop_requested()) {
    spdlog::info("stopped; the next run goes on from here");
  } else if (loop.failed_units() > 0 || outbox.tally().refusals > 0) {
    throw Error("{} failed, and {} refused: 'foldpost-client status' says why",
                count_of(loop.failed_units(), "unit"), with_commas(outbox.tally().refusals));
  }
}

}  // namespace foldpost
