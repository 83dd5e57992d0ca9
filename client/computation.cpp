#include "client/computation.hpp"

#include <spdlog/spdlog.h>

#include <atomic>
#include <thread>

#include "common/protocol/points.hpp"
#include "common/runner/core.hpp"

namespace foldpost {
namespace {

constexpr int kMaxRetries = 2;
/// Until the origin has said how often.
constexpr Duration kUsualHeartbeat = 5min;
constexpr Duration kFastestHeartbeat = 1s;
constexpr int kLogEveryPercent = 10;

class Computation {
 public:
  Computation(Host& host, const Ticket& ticket, const DeviceChoice& device)
      : host_(host), ticket_(ticket), folder_(host.units.work_folder(ticket.id)), device_(device) {}
  Computation(const Computation&) = delete;
  Computation& operator=(const Computation&) = delete;
  ~Computation() { Activity{.device = device_}.publish(host_.folder.path); }

  std::optional<Manifest> run(const NamedFiles& inputs, const std::stop_token& stop) {
    const RunJob job{.unit = ticket_.unit,
                     .limits = ticket_.limits,
                     .inputs = inputs,
                     .folder = folder_,
                     .device = device_.device.id};
    Random random = fresh_random();
    for (Backoff retries; !stop.stop_requested();
         os::pause_for(retries.remaining(host_.clock.steady()), stop)) {
      const std::int64_t checkpointed_before = checkpointed_;
      publish({.steps = steps_});
      std::string failure;
      try {
        const RunResult result = run_once(job, stop);
        if (result.steps == ticket_.unit.steps || hand_back_) return manifest_of(result);
        spdlog::info("{}: stopped at step {}, with a checkpoint", ticket_.unit.describe(),
                     with_commas(result.steps));
        return std::nullopt;
      } catch (const Error& error) {
        if (stop.stop_requested()) return std::nullopt;
        failure = printable(error.what());
      }
      // Only failures with no new checkpoint between them add up.
      if (checkpointed_ > checkpointed_before) retries.succeed();
      const bool hopeless = retries.failures() == kMaxRetries;
      spdlog::error("{}: {}; {}", ticket_.unit.describe(), failure,
                    hopeless ? "giving it up" : "trying again from the last checkpoint");
      if (hopeless) return Manifest{.ticket = ticket_.id, .failure = failure};
      retries.fail(host_.clock.steady(), random);
    }
    return std::nullopt;
  }

 private:
  RunResult run_once(const RunJob& job, const std::stop_token& stop) {
    std::stop_source halt;
    const std::stop_callback pass_on(stop, [&] { halt.request_stop(); });
    std::jthread heart;
    return run_core(job, {.stop = halt.get_token(),
                          .on_progress = [&](const Progress& progress, os::Process& /*core*/) {
                            publish(progress);
                            // Not before the core is stepping: only then can it hand back.
                            if (!heart.joinable()) {
                              heart = std::jthread(std::bind_front(&Computation::beat, this), halt);
                            }
                          }});
  }

  void publish(const Progress& progress) {
    const auto tenth = [&](std::int64_t steps) {
      return steps * 100 / ticket_.unit.steps / kLogEveryPercent;
    };
    if (tenth(progress.steps) > tenth(steps_) && progress.ns_per_day > 0) {
      spdlog::info("{}: {}% done, {:.4g} ns/day", ticket_.unit.describe(),
                   progress.steps * 100 / ticket_.unit.steps, progress.ns_per_day);
    }
    steps_ = progress.steps;
    checkpointed_ = std::max(checkpointed_, progress.checkpointed);
    Activity{.device = device_, .running = RunningUnit{.ticket = ticket_.id, .progress = progress}}
        .publish(host_.folder.path);
  }

  void beat(const std::stop_token& stop, const std::stop_source& halt) {
    ServerLink origin = host_.link_to(ticket_.origin, stop);
    for (Duration interval = kUsualHeartbeat; !stop.stop_requested();
         os::pause_for(interval, stop)) {
      if (!host_.servers.may_try(ticket_.origin)) continue;
      try {
        const auto reply = origin.post<HeartbeatReply>(
            route::kHeartbeats, Heartbeat{.ticket = ticket_.id, .steps = steps_});
        interval = std::max(reply.next_in, kFastestHeartbeat);
        host_.servers.succeeded(ticket_.origin);
        if (!reply.hand_back) continue;
        spdlog::info("{}: handing it back, as {}", ticket_.unit.describe(),
                     printable(*reply.hand_back));
        hand_back_ = true;
        halt.request_stop();
        return;
      } catch (const std::exception& failure) {
        if (stop.stop_requested()) return;
        host_.servers.failed(
            ticket_.origin, fmt::format("report progress to {} (the unit goes on)", ticket_.origin),
            failure.what(), requested_wait(failure));
      }
    }
  }

  [[nodiscard]] Manifest manifest_of(const RunResult& result) const {
    Manifest manifest{.ticket = ticket_.id,
                      .steps = result.steps,
                      .energies = result.energies,
                      .seeds = result.seeds,
                      .engine = result.engine};
    if (!steps_count(ticket_.unit, result.steps)) return manifest;
    for (const auto* name : {file_name::kState, file_name::kFrames}) {
      const os::ReadableFile file(folder_ / name);
      manifest.files.push_back({.name = name, .sha256 = sha256_of_file(file), .size = file.size()});
    }
    return manifest;
  }

  Host& host_;
  const Ticket& ticket_;
  fs::path folder_;
  const DeviceChoice& device_;
  std::int64_t checkpointed_ = 0;
  std::atomic<std::int64_t> steps_ = 0;
  std::atomic<bool> hand_back_ = false;
};

}  // namespace

std::optional<Manifest> compute(Host& host, const Ticket& ticket, const NamedFiles& inputs,
                                const DeviceChoice& device, const std::stop_token& stop) {
  return Computation(host, ticket, device).run(inputs, stop);
}

}  // namespace foldpost
