#pragma once

#include <expected>

#include "common/budgets/fleet.hpp"

namespace foldpost {

/// Answers a heartbeat by its ticket alone. `superseded`: the trajectory has moved on without it.
HeartbeatReply answer_heartbeat(const Ticket& ticket, bool superseded, Duration interval, Time now);

/// Decides whose unit a device gets, and which units are asked back. It does no I/O and is handed
/// the time, so that the server and the simulator run the same one. For one thread at a time.
class Scheduler {
 public:
  struct Choice {
    ProjectBook* project = nullptr;
    std::int64_t steps = 0;
  };
  struct NoWork {
    std::string reason;
    bool has_unbudgeted = false;
  };

  Scheduler(Duration window, Duration heartbeat_interval, Time now)
      : books(window), fleet(books, heartbeat_interval, now), interval_(heartbeat_interval) {}
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;

  /// For a device that `fleet` has greeted. Tell `fleet` of the ticket that comes of it.
  std::expected<Choice, NoWork> choose(Device& device, Time now);
  /// Takes a heartbeat for a ticket that is open. `drained` says why its device must hand back.
  HeartbeatReply beat(const Ticket& ticket, std::int64_t steps, bool superseded,
                      const std::optional<std::string>& drained, Time now);
  /// Call at least once a minute.
  void tick(Time now);

  /// Whether debug units may still go first.
  [[nodiscard]] bool is_debug_lane_open() const;

  /// Why its server did not let the last host that asked have all projects, or some. Each follows
  /// the words "the last host that asked". Only reports read this.
  struct Asker {
    Time at;
    std::optional<std::string> kept_from_all;
    std::map<ProjectId, std::string> kept_from;
  };

  Books books;
  Fleet fleet;
  Asker last_asker;

 private:
  /// `instead_of` is a unit that would be asked back for the winner, and competes with it.
  [[nodiscard]] ProjectBook* best_for(const Device& device, const Lease* instead_of,
                                      Time now) const;
  [[nodiscard]] std::optional<Obstacle> obstacle_for(const Device& device,
                                                     const ProjectBook& project, Time now) const;
  NoWork explain(const Device& device, Time now);
  void consider_asking_back(Lease& lease, const Ticket& ticket, std::int64_t steps, Time now);

  Duration interval_;
};

}  // namespace foldpost
