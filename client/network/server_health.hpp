#pragma once

#include <mutex>

#include <set>
#include "common/delivery/dispatcher.hpp"
#include "common/os/clock.hpp"
#include "common/os/disk.hpp"
#include "common/os/event.hpp"

namespace foldpost {

struct ServerTrouble {
  SavedBackoff wait;
  std::string problem;
};
using ServerTroubles = std::map<std::string, ServerTrouble>;

/// Which servers are failing us, and when each may be tried again. Fetching, heartbeats and
/// delivery share it, and it survives a restart. Any thread may call it.
class ServerHealth {
 public:
  ServerHealth(os::Disk& disk, const os::Clock& clock, const fs::path& client_folder,
               os::Event& changed);

  /// What was last saved, by server.
  static ServerTroubles saved(const fs::path& client_folder);

  void succeeded(const std::string& server);
  /// `doing` completes "cannot ...", for the log.
  void failed(const std::string& server, std::string_view doing, const std::string& problem,
              std::optional<Duration> requested_wait, std::optional<TicketId> about = {});

  /// For when the fault was at our end.
  void forget_waits();

  /// Set if the last call to it failed.
  [[nodiscard]] std::optional<std::string> problem(const std::string& server) const;
  /// Those whose last call failed, and which did not ask to be left alone.
  [[nodiscard]] std::vector<std::string> unreached() const;
  [[nodiscard]] bool may_try(const std::string& server) const;
  [[nodiscard]] ServerWaits waits() const;

 private:
  void save() const;

  os::Disk& disk_;
  const os::Clock& clock_;
  fs::path folder_;
  os::Event& changed_;
  mutable std::mutex mutex_;
  Random random_ = fresh_random();
  ServerWaits waits_;
  std::map<std::string, std::string> problems_;
  std::set<std::string> asked_to_wait_;
};

/// How long after `now` the first wait that was running at `since` ends. An hour if there is none.
Duration until_next_try(const ServerWaits& waits, Instant since, Instant now);

}  // namespace foldpost
