#pragma once

#include <mutex>
#include <set>

#include "client/units/unit_store.hpp"
#include "common/net/http_client.hpp"
#include "common/os/event.hpp"
#include "common/runner/jobs.hpp"

namespace foldpost {

/// Units' inputs by hash, so that a run's system is downloaded once. Any thread may call it.
class InputCache {
 public:
  /// Beyond the inputs of the units in hand.
  static constexpr std::int64_t kMaxSpareBytes = 256 * kMiB;

  InputCache(os::Disk& disk, const fs::path& client_folder, const UnitStore& units);

  /// Checks each one's hash, and drops any that is damaged.
  std::vector<FileRef> missing(const Ticket& ticket);
  /// What is left to download, by the files' sizes alone.
  [[nodiscard]] std::int64_t missing_bytes(const Ticket& ticket) const;
  /// `send` makes a call to the origin. If another device is fetching the file, this waits for it.
  fs::path fetch(const FileRef& file, const std::function<void(const net::Call&)>& send,
                 const std::stop_token& stop);
  [[nodiscard]] NamedFiles paths(const Ticket& ticket) const;

  /// Of the whole files.
  [[nodiscard]] std::vector<Hash> largest(std::size_t count) const;

  /// A result's state is the next gen's input, which may well come back to us.
  void adopt(const fs::path& file, const Hash& hash);
  /// Of the files that no unit in hand needs.
  [[nodiscard]] std::int64_t spare_bytes() const;
  /// Drops the spare files unused for longest.
  void trim(std::int64_t max_spare_bytes);

 private:
  /// The latest used first.
  [[nodiscard]] std::multimap<fs::file_time_type, fs::path, std::greater<>> spare_files() const;

  os::Disk& disk_;
  fs::path folder_;
  const UnitStore& units_;
  mutable std::mutex mutex_;
  std::set<Hash> downloading_;
  os::Event download_ended_;
};

}  // namespace foldpost
