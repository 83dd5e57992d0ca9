#pragma once

#include <mutex>
#include <set>

#include "common/records/records.hpp"

namespace foldpost {

/// Who may be given a replay. A device has one turn for each result, at its next request, and the
/// turn is spent whether or not a replay is waiting. So a donor's share of the replays is its share
/// of the results, however often it asks. Any thread may call it.
class ReplayTurns {
 public:
  void give(const PublicKey& host, const std::string& device) {
    const std::scoped_lock lock(mutex_);
    if (turns_.size() >= kMost) turns_.clear();
    turns_.emplace(host, device);
  }
  bool take(const PublicKey& host, const std::string& device) {
    const std::scoped_lock lock(mutex_);
    return turns_.erase({host, device}) > 0;
  }

 private:
  /// Devices that have left never take theirs.
  static constexpr std::size_t kMost = 200'000;

  std::mutex mutex_;
  std::set<std::pair<PublicKey, std::string>> turns_;
};

}  // namespace foldpost
