#pragma once

#include <cstdint>
#include <mutex>
#include <optional>

namespace foldpost {

/// How many more tickets the devices may take between them. Any thread may call it.
class Quota {
 public:
  explicit Quota(std::optional<std::int64_t> limit) : left_(limit) {}

  /// Sets one aside while its holder asks for a ticket. False if none is left.
  bool reserve() {
    const std::scoped_lock lock(mutex_);
    if (left_ == reserved_) return false;
    ++reserved_;
    return true;
  }
  void end_reservation(bool got_ticket) {
    const std::scoped_lock lock(mutex_);
    --reserved_;
    if (left_ && got_ticket) --*left_;
  }
  [[nodiscard]] bool is_spent() const {
    const std::scoped_lock lock(mutex_);
    return left_ == 0;
  }

 private:
  mutable std::mutex mutex_;
  std::optional<std::int64_t> left_;
  std::int64_t reserved_ = 0;
};

}  // namespace foldpost
