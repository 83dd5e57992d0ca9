#include "client/devices/device_health.hpp"

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include <expected>
#include <ranges>

#include "common/runner/self_test.hpp"

namespace foldpost {
namespace {

constexpr Duration kFirstRest = 1min;
constexpr Duration kLongestRest = 1h;

std::string remedy(const SandboxProblem& problem, const DeviceInfo& device) {
  return fmt::format(
      "{}. To loosen it, {}run: foldpost-client config sandbox {} --device {}", problem.what(),
      problem.works_at == Confinement::no_network ? "add its driver's folder to sandbox_read, or "
                                                  : "",
      describe(problem.works_at), device.stable_id);
}

/// Gives the device's kind, or else why it has failed.
std::expected<std::optional<Hash>, std::string> try_out(const DeviceInfo& way,
                                                        const CoreHooks& hooks) {
  try {
    const SelfTested found = self_test(way.address, hooks);
    spdlog::info("{} passes its self-test, with forces within {:.2g} kJ/mol/nm", way.id,
                 found.force_rmse);
    return found.kind;
  } catch (const os::DiskFull&) {
    throw;
  } catch (const SandboxProblem& problem) {
    return std::unexpected(fmt::format("{} cannot start: {}", way.id, remedy(problem, way)));
  } catch (const Error& failure) {
    return std::unexpected(fmt::format("{} fails its self-test: {}", way.id, failure.what()));
  }
}

}  // namespace

bool DeviceHealth::is_fit() const {
  // The number of threads decides whether a CPU repeats.
  return passed_in_ == device_.rules().sandbox &&
         passed_with_threads_ == device_.core_setup().threads;
}

bool DeviceHealth::is_test_due() const {
  return !is_fit() &&
         (clock_.steady() >= next_test_ || settings_.generation() != settings_generation_);
}

void DeviceHealth::test(const std::stop_token& stop) {
  device_.show(DeviceState::waiting, "testing the device");
  settings_generation_ = settings_.generation();
  // A damaged kernel in the cache would fail for ever.
  device_.prepare_kernel_cache(std::exchange(in_doubt_, false));
  const CoreHooks hooks = device_.core_hooks(stop);
  std::vector<std::string> failures;
  for (const auto& [index, way] : std::views::enumerate(device_.platforms())) {
    const auto kind = try_out(way, hooks);
    if (stop.stop_requested()) return;
    if (kind) {
      device_.use_platform(index, fmt::to_string(fmt::join(failures, "; ")), *kind);
      passed_with_threads_ = hooks.setup.threads;
      passed_in_ = hooks.setup.sandbox;
      problem_.clear();
      next_test_ = {};
      next_wait_ = {};
      return;
    }
    failures.push_back(printable(kind.error(), 2000));
    if (&way != &device_.platforms().back())
      spdlog::warn("{}; trying another platform", failures.back());
  }
  set_aside(fmt::to_string(fmt::join(failures, "; ")));
}

void DeviceHealth::doubt() {
  passed_in_.reset();
  in_doubt_ = true;
}

void DeviceHealth::set_aside(std::string problem) {
  doubt();
  problem_ = std::move(problem);
  settings_generation_ = settings_.generation();
  next_wait_ = std::clamp(2 * next_wait_, kFirstRest, kLongestRest);
  next_test_ = clock_.steady() + next_wait_;
  spdlog::error("{} is set aside for {}, or until you resume: {}", device_.info().id,
                describe(next_wait_), problem_);
}

}  // namespace foldpost
