#pragma once

// What the `foldpost` tool and a server say to each other. `--json` prints these as they are.

#include <optional>
#include <string>
#include <vector>

#include "common/protocol/project.hpp"
#include "common/protocol/vitals.hpp"
#include "common/records/directory.hpp"

namespace foldpost {

namespace route {
inline constexpr auto kStatus = "/v1/staff/status";
inline constexpr auto kAudit = "/v1/staff/audit";
inline constexpr auto kTicket = "/v1/staff/tickets/{}";
inline constexpr auto kStaffBlob = "/v1/staff/blobs/{}";
inline constexpr auto kProjects = "/v1/staff/projects";
inline constexpr auto kProject = "/v1/staff/projects/{}";
inline constexpr auto kTrajectory = "/v1/staff/projects/{}/runs/{}/clones/{}";
}  // namespace route

inline constexpr std::int64_t kMaxStaffMessageBytes = 64 * kMiB;

struct PeerStatus {
  std::string name;
  Role role = Role::work;
  bool reachable = false;
  /// Why it is out of reach or, if it is reachable, why it cannot take results.
  std::optional<std::string> problem;
  /// How far its clock is ahead of ours. Zero if they agree within a minute.
  std::optional<Duration> clock_offset;
  /// When we last had the whole of its journal, if we have since we started.
  std::optional<Time> followed_at;

  [[nodiscard]] bool healthy() const { return reachable && !problem; }
};

/// One server of the network, as the server that was asked sees it.
struct NetworkMember {
  std::string name;
  Role role = Role::work;
  bool up = false;
  /// Why it is out of reach.
  std::optional<std::string> problem;
  /// How far its clock is ahead, less the time that its last message took.
  std::optional<Duration> clock_skew;
  /// Its last word, and when that came.
  std::optional<Vitals> vitals;
  std::optional<Time> heard_at;
};

/// Results that only one server has, and no backup.
struct SingleCopies {
  std::int64_t results = 0;
  /// When the oldest was accepted.
  std::optional<Time> since;
};

/// What a project's inputs and results take of its work server's store.
struct ProjectDisk {
  std::string project;
  std::string group;
  std::int64_t bytes = 0;
};

/// A group that has a quota, with its subgroups.
struct GroupDisk {
  std::string group;
  /// With its uploads, and with room for the results of its units that are out.
  std::int64_t bytes = 0;
  std::int64_t quota = 0;

  [[nodiscard]] bool is_full() const { return bytes >= quota; }
};

struct ServerStatus {
  std::string name;
  Role role = Role::work;
  std::string version;
  std::int64_t directory_version = 0;
  std::int64_t records = 0;
  /// Results that this server has signed a receipt for.
  std::int64_t accepted = 0;
  /// On a collector: results that the origin has not taken yet, and those that it has.
  std::optional<std::int64_t> held;
  std::optional<std::int64_t> forwarded;
  /// On a work server.
  std::optional<std::int64_t> tickets_out;
  std::optional<std::int64_t> awaiting_verdict;
  /// Those of them whose check has failed, through no fault of their hosts.
  std::optional<std::int64_t> unchecked;
  std::optional<std::int64_t> healthy_collectors;
  /// Those that the caller may work on.
  std::vector<std::string> projects;
  std::vector<PeerStatus> peers;
  /// Tickets that a restored server has learnt of from its peers, and has not dealt with yet.
  std::int64_t recovering = 0;
  /// Results that it gave receipts for, and then lost with its disk.
  std::int64_t lost = 0;
  /// A work server counts its own. A collector counts those that it has yet to forward or fetch.
  std::optional<SingleCopies> one_copy;
  /// On a collector: results that it keeps beside their origin.
  std::optional<std::int64_t> second_copies;
  /// Those that it should have whole, and is looking for.
  std::optional<std::int64_t> missing_files;
  /// Set while it has not yet asked its peers for all that it lacks.
  std::optional<bool> is_fetching;
  std::int64_t free_bytes = 0;
  /// Requests told to come back later, since the server started.
  std::int64_t turned_away = 0;
  /// What staff should act on.
  std::vector<std::string> warnings;
  /// This server first.
  std::vector<NetworkMember> network;
  /// Those whose records have left its database for segments.
  std::optional<std::int64_t> sealed_tickets;
  /// In full from its peers, since it started. One that came twice counts twice.
  std::optional<std::int64_t> records_received;
  /// The largest first.
  std::vector<ProjectDisk> disk_by_project;
  std::vector<GroupDisk> disk_by_group;
};

/// What became of one ticket, as far as a server knows.
struct TicketReport {
  TicketId id;
  std::string origin;
  Unit unit;
  std::string name;
  std::int64_t team = 0;
  Time issued_at;
  /// Oldest first.
  std::vector<Receipt> receipts;
  /// Those of collectors that have fetched it from its origin.
  std::vector<Receipt> copies;
  std::vector<Refusal> refusals;
  std::vector<Loss> losses;
  std::optional<Verdict> verdict;
  /// Its entry in the ledger, from which the stats are summed.
  std::optional<std::int64_t> points;
};

struct AuditReport {
  std::int64_t records = 0;
  std::int64_t files = 0;
  std::int64_t problem_count = 0;
  /// The first hundred.
  std::vector<std::string> problems;

  void add_problem(std::string problem) {
    if (++problem_count <= 100) problems.push_back(std::move(problem));
  }
};

struct ProjectStatus {
  ProjectId id;
  std::string name;
  std::int64_t steps_done = 0;
  std::int64_t steps_total = 0;
  bool complete = false;
  /// What heartbeats report of units that are still out.
  std::int64_t steps_in_progress = 0;
  std::int64_t trajectories = 0;
  std::int64_t trajectories_complete = 0;
  std::int64_t units_out = 0;
  std::int64_t units_used = 0;
  /// Those that failed on their host or were judged invalid.
  std::int64_t units_failed = 0;
  std::optional<std::string> last_failure;
  ProjectSettings settings;
  std::vector<RunFacts> runs;
  /// Why trajectories that are ready have no host.
  std::optional<std::string> waiting;
  /// It issues nothing more until they act.
  std::optional<bool> needs_staff;
  /// In reference seconds, for its largest system.
  std::optional<double> step_cost_s;
  /// How much of devices' time that is measured from. With none, it is estimated from the atoms.
  std::optional<Duration> step_cost_evidence;
  /// These leave out runs whose integrator varies its step.
  std::optional<double> ns_done;
  std::optional<double> ns_total;
  /// Over the last day, or since the project was added.
  std::optional<double> ns_per_day;
  /// At that pace. Empty while there is none.
  std::optional<Duration> time_left;
  /// These count as ended where they are.
  std::int64_t trajectories_stopped = 0;
  std::int64_t trajectories_set_aside = 0;
  /// By the names of Verified, how many of the used units are more than checked.
  std::map<std::string, std::int64_t> units_verified;
};

/// A link in a trajectory's chain.
struct UsedUnit {
  std::int64_t gen = 0;
  std::int64_t first_step = 0;
  Hash start_state;
  std::string donor_name;
  std::int64_t team = 0;
  Manifest manifest;
  /// These two are blank if its donor has been erased.
  PublicKey host;
  std::string device;
  Time issued_at;
  /// By the first server to take it.
  Time accepted_at;
  std::string accepted_by;
  std::optional<std::int64_t> globals_steps;
  std::optional<std::int64_t> series_steps;
  /// Whether the server recomputed its energy.
  bool energy_checked = false;
  /// The names of the files that the server no longer has.
  std::vector<std::string> archived;
  std::optional<Verified> verified;
};

/// A unit that failed on its host, or was judged invalid.
struct FailedUnit {
  TicketId ticket;
  std::int64_t gen = 0;
  std::string donor_name;
  Time at;
  std::string reason;
  std::optional<FileRef> log;
};

struct TrajectoryPage {
  RunSpec run;
  /// From the gen that the query names. An empty list ends the trajectory so far.
  std::vector<UsedUnit> units;
  /// The latest, oldest first.
  std::vector<FailedUnit> failures;
};

}  // namespace foldpost
