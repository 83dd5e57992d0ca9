#pragma once

#include <functional>
#include <stop_token>

#include "common/os/process.hpp"
#include "common/runner/jobs.hpp"
#include "common/runner/sandbox.hpp"

namespace foldpost {

/// How a core's process is set up, which cannot change while it runs.
struct CoreSetup {
  Sandbox sandbox;
  /// Where drivers keep compiled kernels and temporary files.
  std::optional<fs::path> kernel_cache;
  bool lowest_priority = false;
  /// For the CPU platform.
  std::optional<std::int64_t> threads;

  bool operator==(const CoreSetup&) const = default;
};

/// What a client does unless its owner says otherwise; it adds the sandbox and the cache. A GPU
/// stands still whenever the thread that feeds it does, so only other devices get the lowest
/// priority.
CoreSetup usual_setup(const DeviceInfo& device);

/// Tells a unit that a device is now its own: it has come once a stop is requested.
using Turn = std::stop_token;

struct CoreHooks {
  /// Asks a unit that has reported progress to stop and give its result. Otherwise kills the core.
  std::stop_token stop;
  std::function<void(const Progress&, os::Process& core)> on_progress;
  std::function<void(CoreStage)> on_stage;
  /// Called at least twice a second, from the start.
  std::function<void(os::Process& core)> on_tick;
  /// For a unit that waits for its turn.
  std::optional<Turn> turn;
  CoreSetup setup;
  /// A core that is silent for longer is killed as hung. It has three times as long to start.
  std::optional<Duration> hang_limit;
  /// For its log.
  std::optional<TicketId> ticket;
};

/// The core ended without an answer.
class CoreDied : public Error {
 public:
  explicit CoreDied(os::Exit how) : Error("the core {}", how.describe()), exit(how) {}

  os::Exit exit;
};

/// The core was ended from outside, as at a shutdown, or failed as the machine woke from a suspend.
class CoreInterrupted : public Error {
 public:
  using Error::Error;
};

Json run_core_job(std::string_view name, const Json& job, const CoreHooks& hooks);

/// Runs `job` in the `foldpost-core` beside this program, and blocks until it ends. Throws BadInput
/// if the core blames its input, os::DiskFull, CoreDied, CoreInterrupted or Error.
template <class Job>
Job::Result run_core(const Job& job, const CoreHooks& hooks = {}) {
  return from_json<typename Job::Result>(run_core_job(Job::kName, to_json(job), hooks));
}

/// A core that stays, to answer one job after another. It dies with the thread that made it.
class StandingCore {
 public:
  struct Patience {
    Duration set_up;
    /// It also gets three times what the set-up took.
    Duration work;
  };

  /// Both throw as run_core() does. After anything but BadInput, make another.
  StandingCore(std::string_view name, const CoreSetup& setup, const std::stop_token& stop);
  Json ask(const Json& job, const Patience& patience, const std::stop_token& stop);
  /// Whether it got past setting the latest job up.
  [[nodiscard]] bool was_under_way() const { return under_way_; }

 private:
  Json await_answer(const Patience& patience, const std::stop_token& stop);

  os::Process core_;
  bool under_way_ = false;
};

/// Both run the job in a core that reaches only the job's own files.
Imported import_confined(const ImportJob& job);
void export_confined(const ExportJob& job);

/// The inputs that an ImportJob left in `folder`.
NamedFiles imported_inputs(const fs::path& folder);

}  // namespace foldpost
