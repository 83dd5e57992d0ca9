#pragma once

#include <functional>
#include <stop_token>

#include "common/os/process.hpp"
#include "common/runner/jobs.hpp"

namespace foldpost {

struct CoreHooks {
  /// Asks a unit that has reported progress to stop and give its result. Otherwise kills the core.
  std::stop_token stop;
  std::function<void(const Progress&, os::Process& core)> on_progress;
};

/// The core ended without an answer.
class CoreDied : public Error {
 public:
  explicit CoreDied(os::Exit how) : Error("the core {}", how.describe()), exit(how) {}

  os::Exit exit;
};

Json run_core_job(std::string_view name, const Json& job, const CoreHooks& hooks);

/// Runs `job` in the `foldpost-core` beside this program, and blocks until it ends. Throws BadInput
/// if the core blames its input, CoreDied, or Error.
template <class Job>
Job::Result run_core(const Job& job, const CoreHooks& hooks = {}) {
  return from_json<typename Job::Result>(run_core_job(Job::kName, to_json(job), hooks));
}

/// The inputs that an ImportJob left in `folder`.
NamedFiles imported_inputs(const fs::path& folder);

}  // namespace foldpost
