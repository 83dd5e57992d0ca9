#pragma once

#include <mutex>
#include <thread>

#include "common/os/clock.hpp"
#include "common/server/folder/server_folder.hpp"
#include "work_server/checking/check_source.hpp"

namespace foldpost {

/// This process's checks, each on a thread with a core of its own, for as long as it lives.
///
/// A checker joins in only while all before it are busy, so that a quiet server loads each system
/// once. A few spare ones join while all others are in slow checks, and take other projects.
class Checkers {
 public:
  Checkers(const ServerFolder& folder, CheckSource& source);

 private:
  struct Running {
    RequestId lease;
    Instant since;
  };

  void check_results(const std::stop_token& stop, std::size_t number);
  void renew_leases(const std::stop_token& stop);
  [[nodiscard]] bool is_needed(std::size_t number) const;
  void set_running(std::size_t number, const std::optional<Running>& check);

  const ServerFolder& folder_;
  CheckSource& source_;
  const os::Clock& clock_ = os::real_clock();
  /// Those that are not spare.
  std::size_t count_;
  mutable std::mutex mutex_;
  std::vector<std::optional<Running>> running_;
  std::vector<std::jthread> threads_;
};

}  // namespace foldpost
