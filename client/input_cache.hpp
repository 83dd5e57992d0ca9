#pragma once

#include "common/link/server_link.hpp"
#include "common/runner/jobs.hpp"

namespace foldpost {

/// Units' inputs by hash, so that a run's system is downloaded once. For one thread.
class InputCache {
 public:
  /// Beyond the inputs of the units in hand.
  static constexpr std::int64_t kMaxSpareBytes = 256 * kMiB;

  InputCache(os::Disk& disk, const fs::path& client_folder);

  /// Checks each one's hash, and drops any that is damaged.
  std::vector<FileRef> missing(const Ticket& ticket);
  void fetch(const FileRef& file, ServerLink& origin);
  [[nodiscard]] NamedFiles paths(const Ticket& ticket) const;

  /// A result's state is the next gen's input, which may well come back to us.
  void adopt(const fs::path& file, const Hash& hash);
  /// Drops the files unused for longest, but none that `in_hand` needs.
  void trim(const std::vector<Signed<Ticket>>& in_hand);

 private:
  os::Disk& disk_;
  fs::path folder_;
};

}  // namespace foldpost
