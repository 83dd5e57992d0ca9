#pragma once

#include <atomic>
#include <future>

#include "common/base/time.hpp"

namespace foldpost::bench {

using Stopwatch = std::chrono::steady_clock;

/// Calls `step(thread, turn)` for each of `turns`, on as many threads. Gives the seconds taken.
double side_by_side(std::int64_t threads, std::int64_t turns, const auto& step) {
  const auto began = Stopwatch::now();
  std::atomic<std::int64_t> begun = 0;
  std::vector<std::future<void>> running;
  running.reserve(threads);
  for (std::int64_t thread = 0; thread < threads; ++thread) {
    running.push_back(std::async(std::launch::async, [&, thread] {
      for (std::int64_t turn = begun++; turn < turns; turn = begun++) step(thread, turn);
    }));
  }
  for (auto& each : running) each.get();
  return std::chrono::duration<double>(Stopwatch::now() - began).count();
}

}  // namespace foldpost::bench
