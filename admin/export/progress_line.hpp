#pragma once

#include <fmt/format.h>

#include "common/base/text.hpp"
#include "common/os/clock.hpp"

namespace foldpost {

/// Says on standard error how far a long job has got, every few seconds.
class ProgressLine {
 public:
  ProgressLine(std::string doing, std::int64_t trajectories)
      : doing_(std::move(doing)), total_(trajectories) {}

  void count_one() {
    ++done_;
    const Instant now = os::real_clock().steady();
    if (now - said_at_ < 2s && done_ < total_) return;
    said_at_ = now;
    fmt::println(stderr, "{}: {} of {} trajectories.", doing_, with_commas(done_),
                 with_commas(total_));
  }

 private:
  std::string doing_;
  std::int64_t total_;
  std::int64_t done_ = 0;
  Instant said_at_ = os::real_clock().steady();
};

}  // namespace foldpost
