#pragma once

#include <atomic>

#include "common/server/admission/admission.hpp"

namespace foldpost {

/// Second copies leave a quarter of a collector's room for the results that it must hold while an
/// origin is down. Any thread may call it, and its calls block.
class CopyRoom {
 public:
  /// A store on another machine is taken to have room.
  CopyRoom(const Admission& admission, bool has_own_disk)
      : admission_(admission), has_own_disk_(has_own_disk) {}

  void set_kept(std::int64_t bytes) { kept_ = bytes; }
  void add_kept(std::int64_t bytes) { kept_ += bytes; }

  [[nodiscard]] bool fits(std::int64_t bytes) const {
    const std::int64_t left = admission_.room_on_disk() - bytes;
    return left > (has_own_disk_ ? (kept_ + bytes) / 3 : 0);
  }
  /// A little past the point where none fits, so that no copy is fetched only to be dropped.
  [[nodiscard]] bool is_short() const {
    return has_own_disk_ && admission_.room_on_disk() < kept_ / 4;
  }

 private:
  const Admission& admission_;
  bool has_own_disk_;
  std::atomic<std::int64_t> kept_ = 0;
};

}  // namespace foldpost
