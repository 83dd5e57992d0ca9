#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include "common/base/time.hpp"

namespace foldpost {

/// How many more tickets the devices may take between them. Any thread may call it.
class Quota {
 public:
  Quota(std::optional<std::int64_t> limit, std::optional<Instant> ends_at)
      : ends_at_(ends_at), left_(limit) {}

  /// When every unit will be handed back.
  [[nodiscard]] std::optional<Instant> ends_at() const { return ends_at_; }
  /// It is spent once those who are asking have their answers.
  void close() {
    const std::scoped_lock lock(mutex_);
    is_closed_ = true;
  }

  /// Sets one aside while its holder asks for a ticket. False if none is left.
  bool reserve() {
    const std::scoped_lock lock(mutex_);
    if (is_closed_ || left_ == reserved_) return false;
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
    return left_ == 0 || (is_closed_ && reserved_ == 0);
  }

 private:
  std::optional<Instant> ends_at_;
  mutable std::mutex mutex_;
  bool is_closed_ = false;
  std::optional<std::int64_t> left_;
  std::int64_t reserved_ = 0;
};

}  // namespace foldpost
