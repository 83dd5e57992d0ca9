#pragma once

// Which devices are online, and which units they hold. It keeps the books' rates true, and measures
// devices and projects from the results.

#include <set>
#include <unordered_map>

#include "common/budgets/books.hpp"

namespace foldpost {

/// What a device's latest request asked for, beyond its traits.
struct Wishes {
  /// In lower case.
  std::optional<std::string> cause;
  std::optional<std::int64_t> max_transfer_bytes;
  std::optional<std::int64_t> max_disk_bytes;
  bool budgeted_only = false;
  /// Projects of which it has a system.
  std::set<ProjectId> cached;
  /// Projects whose next unit turned out not to suit it.
  std::set<ProjectId> passed_over;
};

struct Lease;

struct Device {
  DeviceRecord record;
  DeviceKind kind;
  Wishes wishes;
  /// It got nothing, and should ask again before this.
  Time idle_until;
  /// The unit that it last said it was computing.
  Lease* running = nullptr;
  /// Its units that are not silent, and all of them.
  std::int64_t live_leases = 0;
  std::int64_t leases = 0;
  /// What it took to begin its last unit that it did not fetch ahead.
  Duration set_up{};
  /// The project that its unit was asked back for. Its speed counts there until it asks again.
  ProjectBook* promised_to = nullptr;
  double promised_speed = 0;
  Time promised_until;
  /// The project whose unit was asked back for another's sake, until its next ticket.
  std::optional<ProjectId> taken_from;
  /// From heartbeats, until it has a result.
  std::optional<double> early_speed;
  /// Timings that count once their results have been found valid.
  std::map<TicketId, TimedUnit> unjudged;
  bool is_in_census = false;
  bool has_had_ticket = false;
  bool record_changed = false;

  [[nodiscard]] std::optional<double> speed() const {
    return record.speed() ? record.speed() : early_speed;
  }
  [[nodiscard]] bool is_online(Time now) const { return live_leases > 0 || now < idle_until; }
};

/// A ticket with nothing back yet.
struct Lease {
  Device* device = nullptr;
  ProjectBook* project = nullptr;
  std::int64_t steps = 0;
  std::int64_t atoms = 0;
  Time expires_at;
  Stopwatch watch;
  /// What it adds to its project's rate, work issued and work in progress.
  double rate = 0;
  double issued = 0;
  double progress = 0;
  std::int64_t steps_reported = 0;
  bool is_live = false;
  bool was_fetched_ahead = false;
  /// False if it is from before a restart, which its stopwatch would take for time off.
  bool is_timed = false;
  std::optional<std::string> asked_back;

  [[nodiscard]] double cost_of(std::int64_t some_steps) const {
    return static_cast<double>(some_steps) * project->terms.cost.of_step(atoms);
  }
};

class Fleet {
 public:
  static constexpr Duration kForgetDeviceAfter = 30 * 24h;
  using DeviceId = std::pair<PublicKey, std::string>;

  Fleet(Books& books, Duration heartbeat_interval, Time started_at);

  void restore(DeviceRecord record);
  Device& device_of(const PublicKey& host, const std::string& name);
  /// Whether the device is known, or its host has fewer than `most`.
  [[nodiscard]] bool has_room_for(const PublicKey& host, const std::string& name,
                                  std::int64_t most) const;
  /// Takes note of a request.
  Device& greet(const PublicKey& host, const WorkRequest& request, Time now);
  /// Counts it in the census at once, so that the plan knows of it when it asks.
  void enrol(Device& device);
  void leave_idle(Device& device, Time now);
  /// Blanks what is known of the donor's devices, which are forgotten once they hold no unit.
  void erase_donor(const PublicKey& donor);

  /// Its project must be in the books.
  void issue(const Ticket& ticket);
  /// Undoes `issue`, for a ticket that could not be stored.
  void withdraw(const Ticket& ticket);
  /// Null if the ticket has ended. A ticket from before our start is taken for open.
  Lease* beat(const Ticket& ticket, std::int64_t steps, Time now);
  /// `steps` are those accepted, at `accepted_at`.
  void end(const TicketId& ticket, std::int64_t steps, Time accepted_at, Time now);
  /// After `end`.
  void take_verdict(const Ticket& ticket, bool is_valid);
  /// Whether it is from before our start, and its host has not been heard since.
  [[nodiscard]] bool is_unplanned(const Ticket& ticket) const {
    return ticket.issued_at < started_at_ && !leases_.contains(ticket.id);
  }
  /// Takes the unit's rate from its project, and gives it to `heir` if there is one.
  void ask_back(Lease& lease, std::string reason, ProjectBook* heir, Time now);
  void withdraw_promise(Device& device);

  /// Finds the hosts that have vanished, and counts the rest. A large fleet is counted less often.
  void sweep(Time now);

  [[nodiscard]] const Census& census() const { return census_; }
  /// An unmeasured device is taken for an average one.
  [[nodiscard]] double speed_of(const Device& device) const;
  [[nodiscard]] std::map<DeviceId, Device>& devices() { return devices_; }
  [[nodiscard]] std::vector<const Device*> devices_of(const PublicKey& donor) const;

 private:
  struct TicketHash {
    std::size_t operator()(const TicketId& id) const {
      return std::hash<std::string_view>()(id.bytes());
    }
  };

  void set_donor(Device& device, std::optional<PublicKey> donor);
  Lease& open_lease(Device& device, ProjectBook& project, const Ticket& ticket);
  void set_rate(Lease& lease, double rate);
  void set_progress(Lease& lease, std::int64_t steps, Time now);
  void let_lapse(Lease& lease, Time now);
  void close(Lease& lease, Time now);
  static void learn_from(const TicketId& ticket, Lease& lease, std::int64_t steps);
  void take_census(Time now);

  Books& books_;
  Duration lapse_;
  Time started_at_;
  Time swept_at_;
  std::map<DeviceId, Device> devices_;
  std::set<std::pair<PublicKey, const Device*>> by_donor_;
  std::unordered_map<TicketId, Lease, TicketHash> leases_;
  Census census_;
};

}  // namespace foldpost
