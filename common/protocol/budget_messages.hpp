#pragma once

// Budgets and hosts, as the `foldpost` tool and a work server speak of them. Rates are in reference
// GPUs, and amounts that end in `_s` in reference seconds.

#include "common/protocol/messages.hpp"

namespace foldpost {

namespace route {
inline constexpr auto kBudgets = "/v1/staff/budgets";
inline constexpr auto kBudget = "/v1/staff/budgets/{}";
inline constexpr auto kHosts = "/v1/staff/hosts";
inline constexpr auto kReleases = "/v1/staff/releases";
inline constexpr auto kDrains = "/v1/staff/drains";
}  // namespace route

inline constexpr std::size_t kMaxGroups = 2000;

/// A floor or a cap. It holds one of the two, or neither for none.
struct Portion {
  std::optional<double> gpus;
  /// Of the server's live capacity.
  std::optional<double> percent;

  /// Reads "10", "25%" or "none". Throws BadInput that names `what`.
  static Portion parse(std::string_view what, std::string_view text);
  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::optional<double> of(double capacity) const {
    return percent ? std::optional(*percent * capacity / 100) : gpus;
  }
};

struct Group {
  std::string name;
  std::optional<std::string> parent;
  /// Its weight among its siblings.
  double shares = 1;
  Portion floor;
  Portion cap;
  /// In bytes. Without it, DiskQuotas gives a default.
  std::optional<std::int64_t> disk_quota;
  /// The most that a limited key may have a project pay, as a multiple of the fair credit.
  std::optional<double> credit_ceiling;
};

/// Throws BadInput.
void check_group(const Group& group);

/// What is left out stays as it is.
struct GroupChange {
  /// Empty text moves it to the top.
  std::optional<std::string> parent;
  std::optional<double> shares;
  std::optional<Portion> floor;
  std::optional<Portion> cap;
  /// For these two, zero brings the default back.
  std::optional<std::int64_t> disk_quota;
  std::optional<double> credit_ceiling;

  void apply_to(Group& group) const;
};

/// Over the window, with its subgroups.
struct GroupReport {
  std::string name;
  std::optional<std::string> parent;
  std::int64_t depth = 0;
  double shares = 0;
  Portion floor;
  Portion cap;
  /// Its part of the fleet when every group has work.
  double share = 0;
  double running = 0;
  /// Trajectories.
  std::int64_t ready = 0;
  double owed_s = 0;
  double delivered_s = 0;
  /// What heartbeats report of units that are still out. It is dropped if their hosts vanish.
  double in_progress_s = 0;
  /// Owed, less the two above.
  double debt_s = 0;
  /// Of the work with a verdict, the part that moved a trajectory on.
  std::optional<double> useful;
  /// The mean, for a trajectory that is ready.
  std::optional<Duration> queue_wait;
  std::int64_t units = 0;
  /// Units that ended early, and those of them that the server asked for.
  std::int64_t handed_back = 0;
  std::int64_t asked_back = 0;
  double resume_cost_s = 0;
  std::optional<std::int64_t> disk_quota;
  std::optional<double> credit_ceiling;
};

/// A project with trajectories that are ready or out.
struct ProjectStanding {
  std::string name;
  /// Empty if it is unbudgeted.
  std::optional<std::string> group;
  double running = 0;
  std::int64_t ready = 0;
  std::optional<std::string> waiting;
  std::optional<bool> debug;
  std::optional<ProjectId> id;
};

struct BudgetReport {
  Duration window{};
  std::int64_t devices = 0;
  double capacity = 0;
  /// Each is from 0 to 1, and empty until there is something to measure.
  std::optional<double> occupancy;
  std::optional<double> delivery;
  std::optional<double> useful;
  /// Each is followed by its subgroups.
  std::vector<GroupReport> groups;
  GroupReport unbudgeted;
  std::vector<ProjectStanding> projects;
};

enum class HostState : std::uint8_t { running, idle, away, drained, hoarding, unknown };
BOOST_DESCRIBE_ENUM(HostState, running, idle, away, drained, hoarding)

struct DeviceReport {
  PublicKey host;
  std::string device;
  /// The volunteer's.
  std::string name;
  DeviceTraits traits;
  HostState state = HostState::away;
  /// Why it gets no unit.
  std::optional<std::string> reason;
  std::optional<std::string> project;
  Time seen_at;
  std::optional<double> speed;
  /// The part of the time that it computes, while it holds a unit.
  std::optional<double> hours;
  std::int64_t tickets = 0;
  std::int64_t results = 0;
};

struct HostList {
  static constexpr std::size_t kMaxDevices = 10'000;

  /// Those that get no units come first, and then the latest seen.
  std::vector<DeviceReport> devices;
  /// With those past the limit.
  std::int64_t total = 0;
  /// How many of all those devices have a client of each version.
  std::map<std::string, std::int64_t> versions;
};

/// Each field that is set must match.
struct HostQuery {
  /// The start of its key.
  std::optional<std::string> host;
  std::optional<std::string> name;
};

/// Names the tickets whose units are to be issued again now. A key may be its first 8 digits.
struct ReleaseRequest {
  std::optional<TicketId> ticket;
  std::optional<std::string> host;
  std::optional<std::string> donor;
  /// Those of new hosts that have sent no heartbeat for them.
  std::optional<bool> silent;
};

struct ReleaseReply {
  std::int64_t units = 0;
};

struct DrainRequest {
  static constexpr std::size_t kMaxReasonBytes = 300;

  /// Its key, or at least the first 8 digits.
  std::string host;
  /// Without it, all of them.
  std::optional<std::string> device;
  /// False resumes.
  bool drain = true;
  /// The volunteer sees it.
  std::optional<std::string> reason;
};

}  // namespace foldpost
