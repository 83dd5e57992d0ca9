#include "work_server/issuing/drains.hpp"

#include <ranges>

#include "work_server/issuing/failing_devices.hpp"

namespace foldpost::drains {
namespace {

std::string explain(const std::string& device, const std::optional<std::string>& reason) {
  return fmt::format("staff have drained this {}{}", device.empty() ? "host" : "device",
                     reason ? ": " + *reason : "");
}

}  // namespace

void add(Transaction& tx, const PublicKey& host, const std::optional<std::string>& device,
         const std::optional<std::string>& reason) {
  tx.execute(
      "INSERT INTO drains VALUES ($1, $2, $3) ON CONFLICT (host, device) DO UPDATE SET reason = $3",
      host, device.value_or(""), reason);
}

void remove(Transaction& tx, const PublicKey& host, const std::optional<std::string>& device) {
  if (device &&
      tx.value<bool>("SELECT EXISTS (SELECT FROM drains WHERE host = $1 AND device = '')", host)) {
    throw BadInput("the whole host is drained: resume it without --device");
  }
  tx.execute("DELETE FROM drains WHERE host = $1 AND device = coalesce($2, device)", host, device);
  failing_devices::pardon(tx, host, device);
}

std::optional<RetryAfter> why_drained(Transaction& tx, const PublicKey& host,
                                      const std::string& device, Time now) {
  const auto row = tx.row<std::string, std::optional<std::string>>(
      "SELECT device, reason FROM drains WHERE host = $1 AND device IN ('', $2) ORDER BY device",
      host, device);
  if (row) return RetryAfter{.reason = std::apply(explain, *row)};
  return failing_devices::why_resting(tx, host, device, now);
}

std::map<std::pair<PublicKey, std::string>, std::string> all(Transaction& tx, Time now) {
  std::map<std::pair<PublicKey, std::string>, std::string> drained;
  for (const auto& [host, device] : failing_devices::suspects(tx)) {
    if (const auto rest = failing_devices::why_resting(tx, host, device, now)) {
      drained[{host, device}] = fmt::format("{}; it gets another try in {}", rest->reason,
                                            describe(rest->after.value_or(0s)));
    }
  }
  for (const auto& [host, device, reason] : by_staff(tx)) {
    drained[{host, device}] = explain(device, reason);
  }
  return drained;
}

std::vector<Drained> by_staff(Transaction& tx) {
  return tx.rows_as<Drained>("SELECT host, device, reason FROM drains");
}

std::optional<std::string> why_hoarding(const std::map<std::string, std::int64_t>& held,
                                        const std::string& device, std::int64_t max_for_host) {
  const auto holds = [](std::string_view who, std::int64_t count) {
    return fmt::format("this {} holds {} with nothing back", who, count_of(count, "ticket"));
  };
  const auto own = held.find(device);
  if (own != held.end() && own->second >= max_for_host / 4) return holds("device", own->second);
  const auto total = std::ranges::fold_left(held | std::views::values, 0L, std::plus());
  return total >= max_for_host ? std::optional(holds("host", total)) : std::nullopt;
}

}  // namespace foldpost::drains
