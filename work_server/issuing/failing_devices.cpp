#include "work_server/issuing/failing_devices.hpp"

#include "common/records/points.hpp"

namespace foldpost::failing_devices {
namespace {

constexpr std::int64_t kFailuresBeforeRest = 10;
constexpr Duration kFirstRest = 5min;
/// No longer, since it may be a project that is broken, and soon mended.
constexpr Duration kLongestRest = 1h;

}  // namespace

Duration rest_after(std::int64_t failures) {
  constexpr std::int64_t kMaxDoublings = 10;
  if (failures < kFailuresBeforeRest) return Duration::zero();
  const auto doublings = std::min(failures - kFailuresBeforeRest, kMaxDoublings);
  return std::min(kFirstRest * (std::int64_t{1} << doublings), kLongestRest);
}

void note_verdict(Transaction& tx, const Ticket& ticket, const Verdict& verdict,
                  const Manifest& manifest) {
  if (verdict.outcome == Outcome::invalid || manifest.failure) {
    tx.execute(
        "INSERT INTO failing_devices VALUES ($1, $2, 1, $3) ON CONFLICT (host, device) DO UPDATE"
        " SET failures = failing_devices.failures + 1, last_failed_at = $3",
        ticket.host, ticket.device, verdict.judged_at);
  } else if (steps_count(ticket.unit, manifest.steps)) {
    tx.execute("DELETE FROM failing_devices WHERE (host, device) = ($1, $2)", ticket.host,
               ticket.device);
  }
}

void excuse(Transaction& tx, const Ticket& ticket) {
  tx.execute("DELETE FROM failing_devices WHERE (host, device, failures) = ($1, $2, 1)",
             ticket.host, ticket.device);
  tx.execute("UPDATE failing_devices SET failures = failures - 1 WHERE (host, device) = ($1, $2)",
             ticket.host, ticket.device);
}

std::optional<RetryAfter> why_resting(Transaction& tx, const PublicKey& host,
                                      const std::string& device, Time now) {
  const auto row = tx.row<std::int64_t, Time>(
      "SELECT failures, last_failed_at FROM failing_devices WHERE (host, device) = ($1, $2)", host,
      device);
  if (!row) return std::nullopt;
  const auto [failures, last_failed_at] = *row;
  const Duration left = rest_after(failures) - std::chrono::abs(now - last_failed_at);
  if (left <= Duration::zero()) return std::nullopt;
  return RetryAfter{.reason = fmt::format("this device's last {} units failed", failures),
                    .after = left};
}

std::vector<std::pair<PublicKey, std::string>> suspects(Transaction& tx) {
  const auto rows = tx.rows<PublicKey, std::string>(
      "SELECT host, device FROM failing_devices WHERE failures >= $1", kFailuresBeforeRest);
  return {rows.begin(), rows.end()};
}

void pardon(Transaction& tx, const PublicKey& host, const std::optional<std::string>& device) {
  tx.execute("DELETE FROM failing_devices WHERE host = $1 AND device = coalesce($2, device)", host,
             device);
}

}  // namespace foldpost::failing_devices
