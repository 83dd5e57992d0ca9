#pragma once

#include "common/base/time.hpp"

namespace foldpost::os {

/// The source of time. Any thread may call it.
class Clock {
 public:
  virtual ~Clock() = default;
  [[nodiscard]] virtual Time now() const = 0;
  [[nodiscard]] virtual Instant steady() const = 0;
};

const Clock& real_clock();

}  // namespace foldpost::os
