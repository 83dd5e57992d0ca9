#pragma once

#include <functional>
#include <mutex>
#include "common/base/time.hpp"

namespace foldpost::web {

/// Holds readers to a share of the machine while the server is busy with units, and not at all
/// while it is not. Any thread may call it.
class Throttle {
 public:
  using Seconds = std::chrono::duration<double>;
  using Moment = std::chrono::time_point<std::chrono::steady_clock, Seconds>;
  /// Gives the seconds that the server's own threads have worked so far.
  using Load = std::function<double()>;

  /// `cores` is what the readers may use: 0.05 is a twentieth of one core.
  Throttle(double cores, Load load) : cores_(cores), load_(std::move(load)) {}

  /// How long to wait before asking again. Zero lets the next answer be made.
  Seconds delay(Moment now);
  /// How long the readers would have to wait in all, if the server stayed as busy.
  Seconds debt(Moment now);
  void charge(Seconds cost);

 private:
  double cores_;
  Load load_;
  std::mutex mutex_;
  Moment looked_at_;
  double load_seen_ = 0;
  bool is_busy_ = false;
  /// When what has been used will have been paid for.
  Moment paid_until_;
};

}  // namespace foldpost::web
