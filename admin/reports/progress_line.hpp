#pragma once

#include <fmt/format.h>

#include <atomic>
#include <thread>

#include "common/base/text.hpp"
#include "common/os/clock.hpp"
#include "common/os/event.hpp"

namespace foldpost {

/// While it lasts, says on standard error every few seconds that a long job goes on.
class ProgressLine {
 public:
  /// `total` is of what `count_one` counts, if anything does.
  explicit ProgressLine(std::string doing, std::optional<std::int64_t> total = std::nullopt)
      : doing_(std::move(doing)),
        total_(total),
        thread_(std::bind_front(&ProgressLine::keep_saying, this)) {}

  void count_one() { ++done_; }

 private:
  void keep_saying(const std::stop_token& stop) const {
    constexpr Duration kSayEvery = 3s;
    const Instant began = os::real_clock().steady();
    for (os::pause_for(kSayEvery, stop); !stop.stop_requested(); os::pause_for(kSayEvery, stop)) {
      const std::int64_t done = done_;
      std::string count = done > 0 ? with_commas(done) + ", in " : "";
      if (total_) count = fmt::format("{} of {}, in ", with_commas(done), with_commas(*total_));
      fmt::println(
          stderr, "{}: {}{} so far.", doing_, count,
          describe(std::chrono::floor<std::chrono::seconds>(os::real_clock().steady() - began)));
    }
  }

  std::string doing_;
  std::optional<std::int64_t> total_;
  std::atomic<std::int64_t> done_ = 0;
  std::jthread thread_;
};

}  // namespace foldpost
