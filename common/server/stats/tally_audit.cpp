#include <set>

#include "common/server/journal/donor_names.hpp"
#include "common/server/journal/journal_table.hpp"
#include "common/server/journal/registers.hpp"
#include "common/server/journal/seals.hpp"
#include "common/server/stats/tallies.hpp"

namespace foldpost::stats {
namespace {

/// The tickets whose earnings the next batches will look at.
std::set<TicketId> waiting_tickets(Transaction& tx) {
  std::set<TicketId> tickets;
  std::vector<PublicKey> donors = donor_names::renamed(tx);
  for (const auto& entry : journal_table::headings_after(tx, read_progress(tx).position, {})) {
    if (entry.ticket) {
      tickets.insert(*entry.ticket);
    } else if (const auto change = FlagChange::of(journal_table::get(tx, entry.hash))) {
      donors.push_back(change->donor);
    }
  }
  tickets.insert_range(stale_or_earned_by(tx, donors));
  return tickets;
}

void audit_earnings(Transaction& tx, AuditReport& report) {
  const auto waiting = waiting_tickets(tx);
  for (auto tickets = tickets_after(tx, {}); !tickets.empty();
       tickets = tickets_after(tx, {std::string(tickets.back().bytes())})) {
    const Earnings saved = saved_earnings(tx, tickets);
    for (const auto& [ticket, earning] : work_out_earnings(tx, tickets)) {
      if (earning == saved.at(ticket) || waiting.contains(ticket)) continue;
      report.add_problem(
          fmt::format("ticket {}: its line in the stats is not what its records say", ticket));
    }
  }
}

}  // namespace

void audit_tallies(Transaction& tx, AuditReport& report) {
  for (const std::string& subject : registers::find_wrong(tx)) {
    report.add_problem(fmt::format("the entry of {} is not what the records say", subject));
  }
  try {
    audit_earnings(tx, report);
  } catch (const BadInput& fault) {
    report.add_problem(fmt::format("the stats cannot be checked: {}", fault.what()));
  }
  if (sealed_points(tx) != seals::count(tx).points)
    report.add_problem("the sealed credits are not the sum of what their seals brought");
  for (const std::string& sums : find_wrong_sums(tx)) {
    report.add_problem(fmt::format("{} are not the sum of the credits", sums));
  }
}

}  // namespace foldpost::stats
