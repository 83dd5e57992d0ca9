#include "work_server/checking/checkers.hpp"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include "common/os/event.hpp"
#include "common/os/processors.hpp"
#include "work_server/checking/result_checker.hpp"

namespace foldpost {
namespace {

constexpr std::size_t kSpareCheckers = 3;
constexpr Duration kSlowCheck = 2s;
constexpr Duration kLookAtOthersEvery = 100ms;
/// A checker that is rarely needed gives its core's memory back.
constexpr Duration kKeepIdleCoreFor = 10min;
/// Its core keeps contexts for up to a million atoms.
constexpr std::int64_t kMemoryForChecker = 2 * kGiB;

std::int64_t usual_checkers() {
  const std::int64_t memory = ::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE);
  return std::clamp<std::int64_t>(memory / kMemoryForChecker, 1, os::usable_processors());
}

}  // namespace

Checkers::Checkers(const ServerFolder& folder, CheckSource& source)
    : folder_(folder),
      source_(source),
      count_(folder.settings.checkers.value_or(usual_checkers())),
      running_(count_ > 0 ? count_ + kSpareCheckers : 0) {
  for (std::size_t number = 0; number < running_.size(); ++number)
    threads_.emplace_back(std::bind_front(&Checkers::check_results, this), number);
  threads_.emplace_back(std::bind_front(&Checkers::renew_leases, this));
}

bool Checkers::is_needed(std::size_t number) const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::all_of(running_ | std::views::take(number), [&](const auto& check) {
    return check && (number < count_ || clock_.steady() - check->since >= kSlowCheck);
  });
}

void Checkers::set_running(std::size_t number, const std::optional<Running>& check) {
  const std::scoped_lock lock(mutex_);
  running_.at(number) = check;
}

void Checkers::check_results(const std::stop_token& stop, std::size_t number) {
  ResultChecker checker(folder_, source_);
  const bool is_spare = number >= count_;
  Instant needed_at = clock_.steady();
  std::string trouble;
  for (CheckRequest request; !stop.stop_requested();) try {
      // One that has just had work goes on until it finds none.
      const bool wants_more = (request.answer && !is_spare) || is_needed(number);
      if (!wants_more && !request.answer) {
        if (clock_.steady() - needed_at > kKeepIdleCoreFor) checker.end_core();
        os::pause_for(is_spare ? kSlowCheck / 2 : kLookAtOthersEvery, stop);
        continue;
      }
      needed_at = clock_.steady();
      request.is_spare = wants_more ? std::optional(is_spare) : std::nullopt;
      const auto order = source_.exchange(std::exchange(request, {}), stop).order;
      trouble.clear();
      if (!order) continue;
      set_running(number, Running{.lease = order->lease, .since = clock_.steady()});
      request.answer = checker.examine(*order, stop);
      set_running(number, std::nullopt);
    } catch (const std::exception& failure) {
      if (std::exchange(trouble, failure.what()) != failure.what() && !stop.stop_requested())
        spdlog::error("cannot validate results: {}", trouble);
      os::pause_for(1s, stop);
    }
}

void Checkers::renew_leases(const std::stop_token& stop) {
  for (; !stop.stop_requested(); os::pause_for(kCheckLease / 4, stop)) {
    CheckRequest request;
    {
      const std::scoped_lock lock(mutex_);
      for (const auto& check : running_) {
        if (check) request.renewed.push_back(check->lease);
      }
    }
    try {
      if (!request.renewed.empty()) source_.exchange(request, stop);
    } catch (const std::exception& failure) {
      spdlog::debug("cannot renew checks: {}", failure.what());
    }
  }
}

}  // namespace foldpost
