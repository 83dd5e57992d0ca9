#include "work_server/issuing/failing_devices.hpp"

namespace foldpost::failing_devices {
namespace {

constexpr std::int64_t kFailuresOfAllProjects = 10;
constexpr Duration kFirstRest = 5min;
constexpr Duration kLongestRest = 1h;
/// Or a device would keep a row for every finished project that it once failed.
constexpr Duration kRememberFor = 7 * 24h;

Duration rest_left(std::int64_t failures, std::int64_t limit, Duration since_last) {
  constexpr std::int64_t kMaxDoublings = 10;
  if (failures < limit) return Duration::zero();
  const auto doublings = std::min(failures - limit, kMaxDoublings);
  return std::min(kFirstRest * (std::int64_t{1} << doublings), kLongestRest) - abs(since_last);
}

}  // namespace

void note_failure(Transaction& tx, const Ticket& ticket, bool blames_device, Time at) {
  tx.execute(R"sql(
      INSERT INTO failing_devices (host, device, project, donor, failures, last_failed_at)
      SELECT $1, $2, project, $4, 1, $5 FROM unnest(ARRAY[$3::bytea, '']) AS project WHERE project = $3 OR $6
      ON CONFLICT (host, device, project) DO UPDATE
      SET failures = failing_devices.failures + 1, last_failed_at = $5)sql",
             ticket.host, ticket.device, ticket.unit.project, ticket.donor, at, blames_device);
}

void note_pass(Transaction& tx, const Ticket& ticket, Time at) {
  tx.execute(
      "DELETE FROM failing_devices WHERE (host, device) = ($1, $2)"
      " AND (project IN ('', $3) OR last_failed_at < $4)",
      ticket.host, ticket.device, ticket.unit.project, at - kRememberFor);
}

void excuse(Transaction& tx, const Ticket& ticket) {
  tx.execute(R"sql(
      WITH last AS (DELETE FROM failing_devices
        WHERE (host, device) = ($1, $2) AND project IN ('', $3) AND failures = 1)
      UPDATE failing_devices SET failures = failures - 1
      WHERE (host, device) = ($1, $2) AND project IN ('', $3) AND failures > 1)sql",
             ticket.host, ticket.device, ticket.unit.project);
}

std::optional<RetryAfter> why_resting(Transaction& tx, const PublicKey& host,
                                      const std::string& device, Time now) {
  const auto row = tx.row<std::int64_t, Time>(
      "SELECT failures, last_failed_at FROM failing_devices"
      " WHERE (host, device) = ($1, $2) AND project = ''",
      host, device);
  if (!row) return std::nullopt;
  const auto [failures, last_failed_at] = *row;
  const Duration left = rest_left(failures, kFailuresOfAllProjects, now - last_failed_at);
  if (left <= Duration::zero()) return std::nullopt;
  return RetryAfter{.reason = fmt::format("this device's last {} units failed", failures),
                    .after = left};
}

std::set<ProjectId> projects_rested_from(Transaction& tx, const PublicKey& host,
                                         const std::string& device, Time now) {
  std::set<ProjectId> projects;
  for (const auto& [project, failures, last_failed_at] : tx.rows<ProjectId, std::int64_t, Time>(
           "SELECT project, failures, last_failed_at FROM failing_devices"
           " WHERE (host, device) = ($1, $2) AND project <> ''",
           host, device)) {
    if (rest_left(failures, kFailuresOfOneProject, now - last_failed_at) > Duration::zero())
      projects.insert(project);
  }
  return projects;
}

std::vector<std::pair<PublicKey, std::string>> suspects(Transaction& tx) {
  const auto rows = tx.rows<PublicKey, std::string>(
      "SELECT host, device FROM failing_devices WHERE project = '' AND failures >= $1",
      kFailuresOfAllProjects);
  return {rows.begin(), rows.end()};
}

Tally tally_of(Transaction& tx, const ProjectId& project) {
  return tx
      .rows_as<Tally>(
          "SELECT coalesce(sum(failures), 0), count(DISTINCT donor),"
          " count(*) FILTER (WHERE failures >= $2) FROM failing_devices WHERE project = $1",
          project, kFailuresOfOneProject)
      .at(0);
}

void forget_project(Transaction& tx, const ProjectId& project) {
  tx.execute("DELETE FROM failing_devices WHERE project = $1", project);
}

void pardon(Transaction& tx, const PublicKey& host, const std::optional<std::string>& device) {
  tx.execute("DELETE FROM failing_devices WHERE host = $1 AND device = coalesce($2, device)", host,
             device);
}

}  // namespace foldpost::failing_devices
