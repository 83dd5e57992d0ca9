#include "common/os/clock.hpp"

namespace foldpost::os {
namespace {

class RealClock final : public Clock {
 public:
  [[nodiscard]] Time now() const override {
    return std::chrono::floor<Duration>(std::chrono::system_clock::now());
  }
  [[nodiscard]] Instant steady() const override {
    return std::chrono::floor<Duration>(std::chrono::steady_clock::now());
  }
};

}  // namespace

const Clock& real_clock() {
  static const RealClock clock;
  return clock;
}

}  // namespace foldpost::os
