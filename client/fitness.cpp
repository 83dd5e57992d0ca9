#include "client/fitness.hpp"

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include <ranges>

#include "common/runner/self_test.hpp"

namespace foldpost {
namespace {

constexpr int kMaxUnitsGivenUp = 3;
constexpr Duration kFirstRest = 1min;
constexpr Duration kLongestRest = 1h;

std::string remedy(const SandboxProblem& problem, const DeviceInfo& device) {
  return fmt::format(
      "{}. To loosen it, {}run: foldpost-client config sandbox {} --device {}", problem.what(),
      problem.works_at == Confinement::no_network ? "add its driver's folder to sandbox_read, or "
                                                  : "",
      describe(problem.works_at), device.stable_id);
}

std::optional<std::string> find_failure(const DeviceInfo& way, const CoreHooks& hooks) {
  try {
    const Comparison found = self_test(way.address, hooks);
    spdlog::info("{} passes its self-test, with forces within {:.2g} kJ/mol/nm", way.id,
                 found.force_rmse);
    return std::nullopt;
  } catch (const os::DiskFull&) {
    throw;
  } catch (const SandboxProblem& problem) {
    return fmt::format("{} cannot start: {}", way.id, remedy(problem, way));
  } catch (const Error& failure) {
    return fmt::format("{} fails its self-test: {}", way.id, failure.what());
  }
}

}  // namespace

bool Fitness::is_fit() const {
  return passed_in_ == station_.rules().sandbox;
}

bool Fitness::is_test_due() const {
  return !is_fit() && (host_.clock.steady() >= next_test_ ||
                       host_.settings.generation() != settings_generation_);
}

void Fitness::test(const std::stop_token& stop) {
  station_.show(DeviceState::waiting, "testing the device");
  settings_generation_ = host_.settings.generation();
  // A damaged kernel in the cache would fail for ever.
  station_.prepare_kernel_cache(std::exchange(in_doubt_, false));
  const CoreHooks hooks = station_.core_hooks(stop);
  std::vector<std::string> failures;
  for (const auto& [index, way] : std::views::enumerate(station_.ways())) {
    const auto failure = find_failure(way, hooks);
    if (stop.stop_requested()) return;
    if (!failure) {
      station_.take_way(index, fmt::to_string(fmt::join(failures, "; ")));
      passed_in_ = hooks.setup.sandbox;
      problem_.clear();
      next_test_ = {};
      next_wait_ = {};
      return;
    }
    failures.push_back(printable(*failure, 2000));
    if (&way != &station_.ways().back())
      spdlog::warn("{}; trying another platform", failures.back());
  }
  condemn(fmt::to_string(fmt::join(failures, "; ")));
}

void Fitness::doubt() {
  passed_in_.reset();
  in_doubt_ = true;
}

void Fitness::note_given_up(const std::string& failure) {
  if (++given_up_ < kMaxUnitsGivenUp) return;
  condemn(fmt::format("its last {} units failed, the latest as {}", given_up_, failure),
          kLongestRest);
}

void Fitness::condemn(std::string problem, std::optional<Duration> wait) {
  doubt();
  problem_ = std::move(problem);
  settings_generation_ = host_.settings.generation();
  next_wait_ = wait.value_or(std::clamp(2 * next_wait_, kFirstRest, kLongestRest));
  next_test_ = host_.clock.steady() + next_wait_;
  spdlog::error("{} is set aside for {}, or until you resume: {}", station_.device().id,
                describe(next_wait_), problem_);
}

}  // namespace foldpost
