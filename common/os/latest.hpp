#pragma once

#include <mutex>
#include <utility>

namespace foldpost::os {

/// A value that one thread replaces and others read.
template <class T>
class Latest {
 public:
  [[nodiscard]] T get() const {
    const std::scoped_lock lock(mutex_);
    return value_;
  }
  /// Gives the value before.
  T set(T value) {
    const std::scoped_lock lock(mutex_);
    return std::exchange(value_, std::move(value));
  }

 private:
  mutable std::mutex mutex_;
  T value_{};
};

}  // namespace foldpost::os
