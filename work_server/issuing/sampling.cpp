#include "work_server/issuing/sampling.hpp"

#include <cmath>

namespace foldpost::sampling {

double chance_of_check(std::int64_t passed) {
  constexpr double kAlwaysChecked = 5;
  constexpr double kLeastChance = 0.05;
  return std::clamp(kAlwaysChecked / static_cast<double>(passed + 1), kLeastChance, 1.0);
}

double lot_of(const Ticket& ticket, std::string_view secret) {
  const std::string digits =
      sha256(std::string(secret).append(ticket.id.bytes())).hex().substr(0, 8);
  return std::ldexp(std::stoll(digits, nullptr, 16), -32);
}

bool is_due(const Ticket& ticket, std::int64_t passed, std::string_view secret) {
  return lot_of(ticket, secret) < chance_of_check(passed);
}

std::int64_t count_passed(Transaction& tx, const Ticket& ticket) {
  return tx
      .find<std::int64_t>("SELECT passed FROM device_checks WHERE (host, device) = ($1, $2)",
                          ticket.host, ticket.device)
      .value_or(0);
}

void note_passed(Transaction& tx, const Ticket& ticket) {
  tx.execute(
      "INSERT INTO device_checks VALUES ($1, $2, 1) ON CONFLICT (host, device)"
      " DO UPDATE SET passed = device_checks.passed + 1",
      ticket.host, ticket.device);
}

void forget_record(Transaction& tx, const Ticket& ticket) {
  tx.execute("DELETE FROM device_checks WHERE (host, device) = ($1, $2)", ticket.host,
             ticket.device);
}

}  // namespace foldpost::sampling
