#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <set>

#include "common/records/records.hpp"

namespace foldpost {

/// Keys cost nothing, so this bounds the tickets of hosts that have yet to return a good result. A
/// ticket is silent until its first heartbeat, which an honest host sends as soon as it starts.
///
/// It does no I/O, and is kept only in memory, so that no address is stored. Any thread may call
/// it.
class Newcomers {
 public:
  explicit Newcomers(std::int64_t limit) : limit_(limit) {}

  /// An address may have `limit` silent tickets.
  [[nodiscard]] std::optional<std::string> why_no_more(const std::string& address) const;
  /// Newcomers together may hold half of a project's trajectories, or `limit` if that is more.
  /// While no proven host asks for work, only their silent tickets count. An address that holds
  /// only a few is never held back, so a hoarder cannot shut the honest out.
  std::set<ProjectId> projects_closed_to(
      const std::string& address, Time now,
      const std::function<std::int64_t(const ProjectId&)>& count_unfinished) const;

  void note_proven_host(Time now);
  void add(const Ticket& ticket, const std::string& address);
  void note_heartbeat(const TicketId& ticket);
  /// Its unit is free again, but it still counts against its address.
  void note_released(const TicketId& ticket);
  void remove(const TicketId& ticket);
  void remove_timed_out(Time now);

  [[nodiscard]] std::vector<TicketId> silent() const;
  /// Whether as many as `limit` are silent, and hold their units.
  [[nodiscard]] bool are_hoarding() const;

 private:
  struct Held {
    std::string address;
    /// Empty once it is released.
    std::optional<ProjectId> project;
    Time until;
    bool is_silent = true;
  };
  struct Count {
    std::int64_t all = 0;
    std::int64_t silent = 0;
  };

  // The caller holds the lock.
  void tally(const Held& held, std::int64_t change);
  void change(const TicketId& ticket, const std::function<void(Held&)>& edit);

  std::int64_t limit_;
  mutable std::mutex mutex_;
  std::map<TicketId, Held> held_;
  std::map<std::string, Count> by_address_;
  std::map<ProjectId, Count> by_project_;
  std::optional<Time> proven_host_asked_at_;
};

}  // namespace foldpost
