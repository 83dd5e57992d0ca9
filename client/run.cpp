#include "client/run.hpp"

#include <spdlog/spdlog.h>

#include <ranges>

#include "client/device_loop.hpp"
#include "client/display/progress_bars.hpp"
#include "client/gpu_watch.hpp"
#include "client/page/local_page.hpp"
#include "client/status.hpp"
#include "client/supervisor.hpp"
#include "client/tracker.hpp"
#include "common/os/shutdown.hpp"

namespace foldpost {
namespace {

constexpr std::int64_t kMaxUnits = 1'000'000'000;

using Tickets = std::vector<Signed<Ticket>>;

/// Each unit goes to the device that took it or, if that is gone, to the one with the fewest.
std::vector<Tickets> share_out(const Tickets& unfinished, const std::list<Station>& stations) {
  std::vector<Tickets> shares(stations.size());
  for (const auto& ticket : unfinished) {
    const auto unsuitability = [&](const auto& each) {
      const auto& [station, share] = each;
      return std::tuple(!station.in_use(), station.device().stable_id != ticket->device,
                        share.size());
    };
    auto pairs = std::views::zip(stations, shares);
    std::get<1>(*std::ranges::min_element(pairs, {}, unsuitability)).push_back(ticket);
  }
  return shares;
}

/// A running client, from its start to its last checkpoint.
class Client {
 public:
  Client(const RunRequest& request, ClientFolder folder, os::Disk& disk, std::stop_token stop)
      : request_(request),
        stop_(std::move(stop)),
        host_(std::move(folder), disk, os::real_clock()) {}
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client() {
    for (DeviceLoop& loop : loops_) loop.request_stop();
  }

  [[nodiscard]] bool has_a_new_gpu() const { return gpu_watch_ && gpu_watch_->has_found_one(); }

  /// Until it is done or stopped, or has a new GPU.
  void run() {
    host_.units.tidy();
    // Results go first: they need no device.
    const auto held = host_.units.held();
    Tickets unfinished;
    for (const HeldUnit& unit : held) {
      unit.manifest ? outbox_.add({.ticket = unit.ticket, .manifest = *unit.manifest})
                    : unfinished.push_back(unit.ticket);
    }
    Quota& quota = quota_.emplace(request_.units.transform(
        [&](std::int64_t wanted) { return std::max<std::int64_t>(wanted - std::ssize(held), 0); }));
    try {
      find_devices();
      supervisor_.tick();
      const auto shares = share_out(unfinished, stations_);
      for (const auto& [station, share] : std::views::zip(stations_, shares)) {
        loops_.emplace_back(host_, outbox_, station, quota, share);
      }
      supervise_until([&] {
        if (request_.units) require_a_fit_device();
        return quota.is_spent() && std::ranges::none_of(loops_, &DeviceLoop::has_units);
      });
    } catch (const Error& failure) {
      if (stop_.stop_requested()) return;
      if (outbox_.tally().waiting > 0) {
        spdlog::error("{}; exiting once the finished units are returned", failure.what());
      }
      wait_for_deliveries();
      throw;
    }
    wait_for_deliveries();
    if (request_.units && !stop_.stop_requested()) require_no_failures();
  }

 private:
  void find_devices() {
    const auto names = split(request_.device.value_or(""), ",");
    const Survey found = survey(host_, names, stop_);
    for (const DeviceChoice& choice : found.devices) {
      stations_.emplace_back(host_, choice, !names.empty(), usable_gpus(found));
    }
    if (names.empty() && !request_.units && usable_gpus(found) == 0) gpu_watch_.emplace(host_);
  }

  [[nodiscard]] ClientStatus status() const {
    const auto held = host_.units.held();
    return build_status({.folder = host_.folder.path,
                         .settings = *host_.settings.current(),
                         .units = host_.units,
                         .held = held,
                         .history = host_.history.summary(),
                         .active = true,
                         .activity = supervisor_.activity()});
  }

  void supervise_until(const std::function<bool()>& is_done) {
    while (!stop_.stop_requested() && !has_a_new_gpu()) {
      const auto seen = host_.changed.mark();
      supervisor_.tick();
      page_.serve_on(host_.settings.current()->page_port);
      if (bars_.is_due()) bars_.draw(status());
      if (is_done()) return;
      host_.changed.wait(seen, Supervisor::kTick, stop_);
    }
  }

  void wait_for_deliveries() {
    supervise_until([&] { return outbox_.tally().waiting == 0; });
  }

  /// A script that has asked for some units must not wait for ever.
  void require_a_fit_device() const {
    std::optional<DeviceStatus> failed;
    for (const auto& [station, loop] : std::views::zip(stations_, loops_)) {
      const DeviceStatus device = station.activity().status;
      const bool is_needed = loop.has_units() || (quota_ && !quota_->is_spent());
      if (!is_needed || device.state == DeviceState::unused) continue;
      if (device.state != DeviceState::failed) return;
      failed = device;
    }
    if (failed) throw Error("no device is fit: {}", failed->reason.value_or(""));
  }

  void require_no_failures() const {
    std::int64_t failed = 0;
    for (const DeviceLoop& loop : loops_) failed += loop.failed_units();
    if (failed > 0 || outbox_.tally().refusals > 0) {
      throw Error("{} failed, and {} refused: 'foldpost-client status' says why",
                  count_of(failed, "unit"), with_commas(outbox_.tally().refusals));
    }
  }

  const RunRequest& request_;
  std::stop_token stop_;
  /// First, since it takes the log over, which no other thread may be using.
  ProgressBars bars_;
  Host host_;
  Outbox outbox_{host_};
  std::optional<Quota> quota_;
  std::list<Station> stations_;
  Supervisor supervisor_{host_, stations_};
  std::list<DeviceLoop> loops_;
  std::optional<GpuWatch> gpu_watch_;
  std::jthread tracker_{track_results, std::ref(host_)};
  LocalPage page_{host_.folder.path, [this] { return status(); }};
};

}  // namespace

void run_client(const RunRequest& request, const fs::path& folder, os::Disk& disk) {
  const os::Shutdown shutdown;
  require_between("--units", request.units.value_or(0), 0, kMaxUnits);
  const ClientFolder opened = ClientFolder::open(folder);
  const auto lock = os::try_lock(ClientFolder::lock_file(opened.path));
  if (!lock) {
    throw Error("another client is running in {}: stop it, or give this one its own --dir",
                opened.path);
  }
  for (bool starts_over = true; starts_over;) {
    Activity::withdraw(opened.path);
    Client client(request, opened, disk, shutdown.token());
    client.run();
    starts_over = client.has_a_new_gpu() && !shutdown.token().stop_requested();
  }
  if (shutdown.token().stop_requested()) spdlog::info("stopped; the next run goes on from here");
}

}  // namespace foldpost
