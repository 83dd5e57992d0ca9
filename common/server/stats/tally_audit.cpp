#include <set>

#include "common/server/journal/journal_table.hpp"
#include "common/server/journal/registers.hpp"
#include "common/server/stats/tallies.hpp"

namespace foldpost::stats {
namespace {

/// The tickets whose earnings the next batches will look at.
std::set<TicketId> waiting_tickets(Transaction& tx) {
  const std::int64_t position = read_progress(tx).position;
  std::vector<PublicKey> donors;
  for (const Hash& hash : tx.column<Hash>(
           "SELECT hash FROM journal WHERE position > $1 AND ticket IS NULL", position)) {
    if (const auto change = FlagChange::of(journal_table::get(tx, hash)))
      donors.push_back(change->donor);
  }
  return tx.column<TicketId>(R"sql(
      SELECT ticket FROM journal WHERE position > $1 AND ticket IS NOT NULL
      UNION SELECT ticket FROM stale_earnings
      UNION SELECT ticket FROM earnings
        WHERE donor = ANY (ARRAY(SELECT decode(json_array_elements_text($2), 'hex'))))sql",
                             position, donors) |
         std::ranges::to<std::set>();
}

std::vector<TicketId> tickets_after(Transaction& tx, const Binary& last) {
  return tx.column<TicketId>(R"sql(
      (SELECT DISTINCT ticket FROM journal WHERE ticket > $1 ORDER BY ticket LIMIT 1000)
      UNION (SELECT ticket FROM earnings WHERE ticket > $1 ORDER BY ticket LIMIT 1000)
      ORDER BY ticket LIMIT 1000)sql",
                             last);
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

std::vector<std::string> find_wrong_sums(Transaction& tx) {
  // A right row comes twice: once from its table, and once summed afresh.
  return tx.column<std::string>(R"sql(
      WITH credited AS NOT MATERIALIZED (
        SELECT *, floor(at / 86400000.0)::bigint AS day FROM earnings WHERE fate = 'credited')
      SELECT format('the totals of %s in team %s', name, team) FROM (
        SELECT * FROM name_totals UNION ALL
        SELECT name, team, sum(points), count(*), min(at), max(at) FROM credited GROUP BY 1, 2
      ) AS sums GROUP BY name, team, score, units, first_at, last_at HAVING count(*) <> 2
      UNION SELECT format('the days of %s', name) FROM (
        SELECT * FROM name_days UNION ALL
        SELECT name, team, day, sum(points), count(*) FROM credited GROUP BY 1, 2, 3
      ) AS sums GROUP BY name, team, day, score, units HAVING count(*) <> 2
      UNION SELECT format('the hosts of %s', name) FROM (
        SELECT * FROM name_hosts UNION ALL
        SELECT name, team, host, donor, sum(points), count(*), max(at) FROM credited
        GROUP BY 1, 2, 3, 4
      ) AS sums GROUP BY name, team, host, donor, score, units, last_at HAVING count(*) <> 2
      UNION SELECT format('the projects of %s', name) FROM (
        SELECT * FROM name_projects UNION ALL
        SELECT name, project_name, sum(points), count(*) FROM credited GROUP BY 1, 2
      ) AS sums GROUP BY name, project_name, score, units HAVING count(*) <> 2
      UNION SELECT format('the days of team %s', team) FROM (
        SELECT * FROM team_days UNION ALL
        SELECT team, day, sum(points), count(*) FROM credited GROUP BY 1, 2
      ) AS sums GROUP BY team, day, score, units HAVING count(*) <> 2
      UNION SELECT format('the days of project %s', project_name) FROM (
        SELECT * FROM project_days UNION ALL
        SELECT project, project_name, day, sum(points), count(*) FROM credited GROUP BY 1, 2, 3
      ) AS sums GROUP BY project, project_name, day, score, units HAVING count(*) <> 2)sql");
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
  for (const std::string& sums : find_wrong_sums(tx)) {
    report.add_problem(fmt::format("{} are not the sum of the credits", sums));
  }
}

}  // namespace foldpost::stats
