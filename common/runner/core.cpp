#include "common/runner/core.hpp"

#include <array>
#include <atomic>
#include <ranges>

#include "common/os/clock.hpp"
#include "common/os/processors.hpp"
#include "common/program/logging.hpp"

namespace foldpost {
namespace {

constexpr Duration kTick = 500ms;
constexpr int kStartUpFactor = 3;
constexpr auto kThreadsVariable = "OPENMM_CPU_THREADS";

/// The rest may hold the owner's passwords and tokens.
bool concerns_a_driver(std::string_view variable) {
  constexpr std::array kPrefixes{
      "PATH", "HOME", "LANG", "LC_",  "LD_",  "FOLDPOST_", "OPENMM_",  "CUDA_", "NVIDIA_", "__NV",
      "HIP",  "HSA_", "ROC",  "GPU_", "OCL_", "OPENCL_",   "RUSTICL_", "POCL_", "CLANG_"};
  return variable.ends_with("SAN_OPTIONS") ||
         std::ranges::any_of(kPrefixes,
                             [&](const char* prefix) { return variable.starts_with(prefix); });
}

os::Launch launch_of(std::string_view job, const CoreSetup& setup) {
  os::Launch launch{.program = os::program_folder() / "foldpost-core",
                    .arguments = {std::string(job)},
                    .lowest_priority = setup.lowest_priority,
                    .leaves_nothing = true};
  if (setup.sandbox.level == Confinement::full) launch.inherits = concerns_a_driver;
  // OpenMM would start one for each of the machine's processors, whatever our share.
  if (setup.threads || std::getenv(kThreadsVariable) == nullptr) {
    launch.environment[kThreadsVariable] =
        std::to_string(setup.threads.value_or(os::usable_processors()));
  }
  if (setup.kernel_cache) {
    for (const auto* name : {"OPENMM_CACHE_DIR", "CUDA_CACHE_PATH", "XDG_CACHE_HOME", "TMPDIR"}) {
      launch.environment[name] = *setup.kernel_cache;
    }
  }
  return launch;
}

std::string job_line(Json job, const CoreSetup& setup) {
  Sandbox sandbox = setup.sandbox;
  if (setup.kernel_cache) sandbox.writable.push_back(*setup.kernel_cache);
  job.as_object()[kSandboxKey] = to_json(sandbox);
  return boost::json::serialize(job);
}

/// How long a core has been silent. On a busy machine one of low priority may get no processor for
/// hours, and that time is not held against it. It counts ticks and reads no clock, so neither is
/// time in which we were frozen too.
class Silence {
 public:
  explicit Silence(const os::Process& core) : core_(core) {}

  void end() { ticks_ = 0; }
  void add_tick(Duration limit) {
    const Duration kept_waiting = core_.time_kept_waiting();
    if (ticks_ == 0) kept_waiting_at_first_ = kept_waiting;
    if ((ticks_++ * kTick) - (kept_waiting - kept_waiting_at_first_) >= limit) {
      throw Error("the core hung: it was silent for {}", describe(limit));
    }
  }

 private:
  const os::Process& core_;
  std::int64_t ticks_ = 0;
  Duration kept_waiting_at_first_{};
};

/// Notices that the machine has stood still. A suspend may cost a GPU all that it held.
class SuspendWatch {
 public:
  /// At least once a tick.
  void look() {
    constexpr Duration kLongestTick = 3s;
    // What the core wrote before it stood still may be read after.
    constexpr int kMessagesToRecover = 3;
    const Duration now = time_since_boot();
    if (now - std::exchange(last_look_, now) > kLongestTick) messages_due_ = kMessagesToRecover;
  }
  void note_sign_of_life() { messages_due_ = std::max(messages_due_ - 1, 0); }
  [[nodiscard]] bool has_just_woken() const { return messages_due_ > 0; }

 private:
  /// Unlike the steady clock, it runs on in a suspend.
  static Duration time_since_boot() {
    timespec time{};
    ::clock_gettime(CLOCK_BOOTTIME, &time);
    return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec / 1'000'000);
  }

  Duration last_look_ = time_since_boot();
  int messages_due_ = 0;
};

void throw_if_failed(const CoreMessage& message) {
  if (message.bad_input) throw BadInput("{}", *message.bad_input);
  if (message.disk_full) throw os::DiskFull("{}", *message.disk_full);
  if (message.error) throw Error("{}", *message.error);
}

void pass_to_hooks(const CoreMessage& message, const CoreHooks& hooks, os::Process& core) {
  if (message.progress && hooks.on_progress) hooks.on_progress(*message.progress, core);
  if (message.stage && hooks.on_stage) hooks.on_stage(*message.stage);
}

Json await_result(os::Process& core, const CoreHooks& hooks, SuspendWatch& suspends) {
  std::atomic<bool> stepping = false;
  const std::stop_callback on_stop(
      hooks.stop, [&] { stepping ? core.write_line(kStopCommand) : core.signal(SIGKILL); });
  const std::stop_callback on_turn(hooks.turn.value_or(Turn()),
                                   [&] { core.write_line(kTurnCommand); });
  for (Silence silence(core);;) {
    if (hooks.on_tick) hooks.on_tick(core);
    const bool has_output = core.has_output_within(kTick);
    suspends.look();
    if (!has_output) {
      if (hooks.hang_limit) silence.add_tick(*hooks.hang_limit * (stepping ? 1 : kStartUpFactor));
      continue;
    }
    silence.end();
    const auto line = core.read_line();
    if (!line) throw CoreDied(core.wait());
    const Json json = parse_json(*line);
    const auto message = from_json<CoreMessage>(json);
    throw_if_failed(message);
    suspends.note_sign_of_life();
    if (message.progress) stepping = true;
    pass_to_hooks(message, hooks, core);
    if (const Json* result = json.as_object().if_contains(kResultKey)) return *result;
  }
}

}  // namespace

CoreSetup usual_setup(const DeviceInfo& device) {
  CoreSetup setup{.lowest_priority = !device.is_gpu};
  // Enough to check a GPU's forces.
  if (device.id != "cpu") setup.threads = 1;
  return setup;
}

Json run_core_job(std::string_view name, const Json& job, const CoreHooks& hooks) {
  os::Launch launch = launch_of(name, hooks.setup);
  if (hooks.ticket) launch.environment[kLogTicketVariable] = hooks.ticket->hex();
  os::Process core(launch);
  core.write_line(job_line(job, hooks.setup));
  SuspendWatch suspends;
  try {
    return await_result(core, hooks, suspends);
  } catch (const os::DiskFull&) {
    throw;
  } catch (const Error& failure) {
    const auto* death = dynamic_cast<const CoreDied*>(&failure);
    if (death != nullptr && death->exit.signal == SIGTERM) {
      throw CoreInterrupted("{}", failure.what());
    }
    // Only a unit is tried again, and a caller of another job may need to know the kind of failure.
    if (name != RunJob::kName || !suspends.has_just_woken()) throw;
    throw CoreInterrupted("just after the machine woke, {}", failure.what());
  }
}

StandingCore::StandingCore(std::string_view name, const CoreSetup& setup,
                           const std::stop_token& stop)
    : core_(launch_of(name, setup)) {
  core_.write_line(job_line(boost::json::object(), setup));
  await_answer({.set_up = 1min, .work = 1min}, stop);
}

Json StandingCore::ask(const Json& job, const Patience& patience, const std::stop_token& stop) {
  core_.write_line(boost::json::serialize(job));
  return await_answer(patience, stop);
}

Json StandingCore::await_answer(const Patience& patience, const std::stop_token& stop) {
  const std::stop_callback on_stop(stop, [&] { core_.signal(SIGKILL); });
  const Instant began = os::real_clock().steady();
  under_way_ = false;
  for (Duration limit = patience.set_up;; under_way_ = true) {
    for (Silence silence(core_); !core_.has_output_within(kTick);) silence.add_tick(limit);
    const auto line = core_.read_line();
    if (!line) throw CoreDied(core_.wait());
    const Json json = parse_json(*line);
    throw_if_failed(from_json<CoreMessage>(json));
    if (const Json* result = json.as_object().if_contains(kResultKey)) return *result;
    limit = patience.work + (kStartUpFactor * (os::real_clock().steady() - began));
  }
}

Imported import_confined(const ImportJob& job) {
  Sandbox sandbox{.level = confinement_for_commands(), .readable = {job.state}};
  for (const auto& file : {job.system, job.integrator, job.topology}) {
    if (file) sandbox.readable.push_back(*file);
  }
  if (job.frame) sandbox.readable.push_back(job.frame->frames);
  if (job.like) sandbox.readable.append_range(std::views::values(job.like->files));
  return run_core(job, {.setup = {.sandbox = sandbox}});
}

void export_confined(const ExportJob& job) {
  run_core(job, {.setup = {.sandbox = {.level = confinement_for_commands(),
                                       .readable = {job.state},
                                       .writable = {job.xml.parent_path()}}}});
}

NamedFiles imported_inputs(const fs::path& folder) {
  NamedFiles inputs;
  for (const auto* name :
       {file_name::kSystem, file_name::kIntegrator, file_name::kState, file_name::kFrameAtoms}) {
    if (fs::exists(folder / name)) inputs[name] = folder / name;
  }
  return inputs;
}

}  // namespace foldpost
