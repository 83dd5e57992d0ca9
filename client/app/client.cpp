#include "client/app/client.hpp"

#include <spdlog/spdlog.h>

#include <ranges>

#include "client/app/supervisor.hpp"
#include "client/compute/device_worker.hpp"
#include "client/delivery/result_tracker.hpp"
#include "client/devices/gpu_watch.hpp"
#include "client/page/local_page.hpp"
#include "client/page/owner_routes.hpp"
#include "client/status/progress_bars.hpp"
#include "client/status/status.hpp"

namespace foldpost {
namespace {

/// With the wait for a second copy, this is within the 30 s that Slurm and Kubernetes give.
constexpr Duration kLongestHandBackOnStop = 22s;
/// A job holds its GPU while it waits for a server.
constexpr Duration kLongestLeaving = 15min;
/// A trajectory's next unit is ready once the last has been checked, which takes a few seconds.
constexpr Duration kLongestIdle = 20s;
constexpr std::size_t kReceiptsInMemory = 100;

using Tickets = std::vector<Signed<Ticket>>;

/// Each unit goes to the device that took it or, if that is gone, to the one with the fewest.
std::vector<Tickets> share_out(const Tickets& unfinished, const std::list<ManagedDevice>& devices) {
  std::vector<Tickets> shares(devices.size());
  for (const auto& ticket : unfinished) {
    const auto unsuitability = [&](const auto& each) {
      const auto& [device, share] = each;
      return std::tuple(!device.in_use(), device.info().stable_id != ticket->device, share.size());
    };
    auto pairs = std::views::zip(devices, shares);
    std::get<1>(*std::ranges::min_element(pairs, {}, unsuitability)).push_back(ticket);
  }
  return shares;
}

/// Wires a client and runs it, from its start to its last checkpoint.
class Client {
 public:
  Client(const Term& term, ClientFolder folder, os::Disk& disk, std::stop_token stop)
      : term_(term), stop_(std::move(stop)), folder_(std::move(folder)), disk_(disk) {}
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client() {
    for (Pipeline& each : pipelines_) each.worker.request_stop();
    tracker_.wait_before_exit(exit_by_);
  }

  [[nodiscard]] bool has_a_new_gpu() const { return gpu_watch_ && gpu_watch_->has_found_one(); }

  /// Until it is done or stopped, or has a new GPU.
  void run() {
    units_.tidy();
    // Results go first: they need no device.
    const auto held = units_.held();
    Tickets unfinished;
    for (const HeldUnit& unit : held) {
      unit.manifest ? outbox_.add({.ticket = unit.ticket, .manifest = *unit.manifest})
                    : unfinished.push_back(unit.ticket);
    }
    Quota& quota = quota_.emplace(term_.units.transform([&](std::int64_t wanted) {
      return std::max<std::int64_t>(wanted - std::ssize(held), 0);
    }),
                                  term_.hand_back_at);
    page_.serve_on(settings_.current()->page_port);
    try {
      // With units to hand back, it needs devices even if it has been asked to stop.
      find_devices(term_.hands_back_on_stop && !held.empty() ? std::stop_token() : stop_);
      busy_at_ = clock_.steady();
      tick();
      const auto shares = share_out(unfinished, devices_);
      for (const auto& [device, share] : std::views::zip(devices_, shares)) {
        pipelines_.emplace_back(*this, device, quota, share);
      }
      supervise_until([&] {
        if (term_.is_unattended) require_a_fit_device();
        return quota.is_spent() &&
               std::ranges::none_of(pipelines_, &DeviceWorker::has_units, &Pipeline::worker);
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
    if (is_leaving_) require_all_returned();
    if (term_.units && term_.is_unattended && !stop_.stop_requested()) require_no_failures();
  }

 private:
  /// What keeps one device busy.
  struct Pipeline {
    Pipeline(Client& in, ManagedDevice& device, Quota& quota, const Tickets& unfinished)
        : requester(TicketRequester::Parts(in.folder_, in.disk_, in.clock_, in.settings_,
                                           in.servers_, in.units_),
                    device),
          fetcher(UnitFetcher::Parts(in.clock_, in.changed_, in.settings_, in.servers_, in.space_,
                                     in.cache_, in.history_, in.transfers_),
                  device, requester, quota, unfinished),
          worker(DeviceWorker::Parts(
                     Computation::Parts(in.clock_, in.servers_, in.space_, in.units_, in.cache_),
                     in.changed_, in.settings_),
                 in.outbox_, device, fetcher, quota) {}

    TicketRequester requester;
    UnitFetcher fetcher;
    DeviceWorker worker;
  };

  void find_devices(const std::stop_token& stop) {
    const auto names = split(term_.device.value_or(""), ",");
    const Survey found = survey(settings_, names, stop);
    for (const DeviceChoice& choice : found.devices) {
      devices_.emplace_back(ManagedDevice::Parts(folder_, clock_, changed_, settings_), choice,
                            !names.empty(), usable_gpus(found));
    }
    if (names.empty() && !term_.is_unattended && usable_gpus(found) == 0)
      gpu_watch_.emplace(GpuWatch::Parts(clock_, changed_, settings_));
  }

  [[nodiscard]] ClientStatus status() const {
    const auto held = units_.held();
    return build_status({.folder = folder_.path,
                         .settings = *settings_.current(),
                         .directory = *servers_.directory.current(),
                         .host = folder_.host_key.public_key(),
                         .units = units_,
                         .held = held,
                         .history = history_.summary(),
                         .active = true,
                         .activity = supervisor_.activity()});
  }

  [[nodiscard]] bool is_busy() const {
    const auto is_running = [](const ManagedDevice& device) {
      return device.activity().running.has_value();
    };
    return std::ranges::any_of(devices_, is_running) || !transfers_.list().empty() ||
           std::ranges::any_of(pipelines_, &DeviceWorker::is_testing, &Pipeline::worker);
  }

  void tick() {
    const Instant now = clock_.steady();
    if (term_.exits_when_idle && is_busy()) busy_at_ = now;
    const bool is_idle = term_.exits_when_idle && now - busy_at_ >= kLongestIdle;
    const bool is_time_up = now >= term_.hand_back_at.value_or(Instant::max());
    if (!is_leaving_ &&
        (is_idle || is_time_up || (stop_.stop_requested() && term_.hands_back_on_stop))) {
      const auto* other_cause = is_time_up ? "its time is up" : "it is asked to stop";
      spdlog::info("returning what it holds, as {}", is_idle ? "it is idle" : other_cause);
      is_leaving_ = true;
      exit_by_ = std::min(exit_by_, now + kLongestLeaving);
      supervisor_.begin_leaving();
    }
    if (quota_ && (is_leaving_ || now >= term_.last_ticket_at.value_or(Instant::max())))
      quota_->close();
    page_.serve_on(settings_.current()->page_port);
    supervisor_.tick(page_.problem());
  }

  [[nodiscard]] bool is_over() const {
    const Instant now = clock_.steady();
    const Duration grace = term_.hands_back_on_stop ? kLongestHandBackOnStop : Duration::zero();
    return has_a_new_gpu() || now >= exit_by_ || now - grace >= stopped_at_.load();
  }

  void supervise_until(const std::function<bool()>& is_done) {
    for (;;) {
      const auto seen = changed_.mark();
      tick();
      if (bars_.is_due()) bars_.draw(status());
      if (is_over() || is_done()) return;
      changed_.wait(seen, Supervisor::kTick, stop_.stop_requested() ? std::stop_token() : stop_);
    }
  }

  void wait_for_deliveries() {
    supervise_until([&] { return outbox_.tally().waiting == 0; });
  }

  /// A script that has asked for some units must not wait for ever.
  void require_a_fit_device() const {
    std::optional<DeviceStatus> failed;
    for (const auto& [managed, pipeline] : std::views::zip(devices_, pipelines_)) {
      const DeviceStatus device = managed.activity().status;
      const bool is_needed = pipeline.worker.has_units() || (quota_ && !quota_->is_spent());
      if (!is_needed || device.state == DeviceState::unused) continue;
      if (device.state != DeviceState::failed) return;
      failed = device;
    }
    if (failed) throw Error("no device is fit: {}", failed->reason.value_or(""));
  }

  void require_all_returned() const {
    if (const auto left = std::ssize(units_.held()); left > 0) {
      throw Error(
          "no server took {} in time: 'foldpost-client run --units 0 --dir {}' returns what is "
          "kept "
          "there",
          count_of(left, "unit"), folder_.path);
    }
  }

  void require_no_failures() const {
    std::int64_t failed = 0;
    for (const Pipeline& each : pipelines_) failed += each.worker.failed_units();
    if (failed > 0 || outbox_.tally().refusals > 0) {
      throw Error("{} failed, and {} refused: 'foldpost-client status' says why",
                  count_of(failed, "unit"), with_commas(outbox_.tally().refusals));
    }
  }

  const Term& term_;
  std::stop_token stop_;
  /// First, since it takes the log over, which no other thread may be using.
  ProgressBars bars_;
  ClientFolder folder_;
  os::Disk& disk_;
  const os::Clock& clock_ = os::real_clock();
  Instant busy_at_ = clock_.steady();
  Instant exit_by_ = term_.exit_by.value_or(Instant::max());
  std::atomic<Instant> stopped_at_ = Instant::max();
  std::stop_callback<std::function<void()>> note_stop_{stop_,
                                                       [this] { stopped_at_ = clock_.steady(); }};
  bool is_leaving_ = false;
  /// Raised whenever a queue, a wait, an order or a setting has changed.
  os::Event changed_;
  LiveSettings settings_{folder_.path};
  Servers servers_{.host_key = folder_.host_key,
                   .settings = settings_,
                   .directory = {disk_, folder_.path},
                   .network = {disk_, clock_, folder_.path, settings_.current()->line},
                   .health = {disk_, clock_, folder_.path, changed_}};
  UnitStore units_{disk_, folder_.path};
  History history_{units_, kReceiptsInMemory};
  InputCache cache_{disk_, folder_.path, units_};
  SpaceBudget space_ =
      SpaceBudget(folder_.path, disk_, settings_, servers_.network, units_, cache_);
  Transfers transfers_;
  Outbox outbox_{Outbox::Parts(clock_, changed_, servers_, units_, history_, transfers_)};
  std::optional<Quota> quota_;
  std::list<ManagedDevice> devices_;
  Supervisor supervisor_{
      Supervisor::Parts(folder_, disk_, clock_, changed_, settings_, servers_, space_, transfers_),
      devices_};
  std::list<Pipeline> pipelines_;
  std::optional<GpuWatch> gpu_watch_;
  ResultTracker tracker_{
      ResultTracker::Parts(clock_, changed_, servers_, space_, units_, history_)};
  MoleculeSource molecules_{MoleculeSource::Parts(clock_, servers_, space_)};
  OwnerRoutes routes_ = OwnerRoutes(folder_, servers_, space_, molecules_, [this] {
    tracker_.note_watcher();
    return status();
  });
  LocalPage page_{disk_, folder_.path, term_.page_secret,
                  std::bind_front(&OwnerRoutes::add_to, &routes_)};
};

}  // namespace

bool run_term(const Term& term, const ClientFolder& folder, os::Disk& disk,
              const std::stop_token& stop) {
  Activity::withdraw(folder.path);
  Client client(term, folder, disk, stop);
  client.run();
  return client.has_a_new_gpu() && !stop.stop_requested();
}

}  // namespace foldpost
