#include "common/server/stats/earning_table.hpp"

#include "common/server/journal/donor_names.hpp"
#include "common/server/journal/journal_table.hpp"
#include "common/server/journal/registers.hpp"

namespace foldpost::stats {
Earnings work_out_earnings(Transaction& tx, const std::vector<TicketId>& tickets) {
  auto histories = journal_table::histories(tx, tickets);
  std::erase_if(histories, [](const auto& each) { return !each.second.ticket; });
  std::vector<donor_names::SignedName> signed_names;
  for (const TicketHistory& history : std::views::values(histories)) {
    if (const auto& ticket = history.ticket)
      signed_names.emplace_back(ticket->record.donor, ticket->record.name);
  }
  auto flags = registers::flags_of(
      tx, {std::from_range, signed_names | std::views::transform(&donor_names::SignedName::donor)});
  Earnings earnings;
  for (const TicketId& id : tickets) earnings[id];
  for (const auto& [each, signed_name, name] :
       std::views::zip(histories, signed_names, donor_names::resolve(tx, signed_names)))
    earnings[each.first] = earning_of(each.second, name, flags[signed_name.donor]);
  return earnings;
}

Earnings saved_earnings(Transaction& tx, const std::vector<TicketId>& tickets) {
  Earnings earnings;
  for (const TicketId& id : tickets) earnings[id];
  for (const Earning& found : tx.rows_as<Earning>(
           "SELECT * FROM earnings"
           " WHERE ticket = ANY (ARRAY(SELECT decode(json_array_elements_text($1), 'hex')))",
           tickets)) {
    earnings[found.ticket] = found;
  }
  return earnings;
}

void replace_earnings(Transaction& tx, const std::vector<TicketId>& removed,
                      const std::vector<Earning>& added) {
  tx.execute(
      "DELETE FROM earnings"
      " WHERE ticket = ANY (ARRAY(SELECT decode(json_array_elements_text($1), 'hex')))",
      removed);
  tx.execute(R"sql(
      INSERT INTO earnings
      SELECT decode(ticket, 'hex'), decode(donor, 'hex'), decode(host, 'hex'), name, team,
        decode(project, 'hex'), project_name, run, clone, gen, issued_at, at, points, fate, held_by
      FROM json_to_recordset($1) AS added (
        ticket text, donor text, host text, name text, team bigint, project text,
        project_name text, run bigint, clone bigint, gen bigint, issued_at bigint, at bigint,
        points bigint, fate text, held_by text))sql",
             added);
}

void mark_stale(Transaction& tx, const PublicKey& donor) {
  tx.execute(
      "INSERT INTO stale_earnings SELECT ticket FROM earnings WHERE donor = $1"
      " ON CONFLICT DO NOTHING",
      donor);
}

bool has_stale(Transaction& tx) {
  return tx.value<bool>(
      "SELECT EXISTS (SELECT FROM stale_earnings) OR EXISTS (SELECT FROM renamed_donors)"
      " OR EXISTS (SELECT FROM sealed_earnings WHERE is_stale)");
}

std::vector<TicketId> take_stale(Transaction& tx, std::int64_t most) {
  return tx.column<TicketId>(
      "DELETE FROM stale_earnings"
      " WHERE ticket = ANY (ARRAY(SELECT ticket FROM stale_earnings LIMIT $1)) RETURNING ticket",
      most);
}

std::vector<TicketId> stale_or_earned_by(Transaction& tx, const std::vector<PublicKey>& donors) {
  return tx.column<TicketId>(
      "SELECT ticket FROM stale_earnings UNION SELECT ticket FROM earnings"
      " WHERE donor = ANY (ARRAY(SELECT decode(json_array_elements_text($1), 'hex')))",
      donors);
}

std::vector<TicketId> tickets_after(Transaction& tx, const Binary& last) {
  return tx.column<TicketId>(R"sql(
      (SELECT DISTINCT ticket FROM journal WHERE ticket > $1 ORDER BY ticket LIMIT 1000)
      UNION (SELECT ticket FROM earnings WHERE ticket > $1 ORDER BY ticket LIMIT 1000)
      ORDER BY ticket LIMIT 1000)sql",
                             last);
}

std::vector<Earning> latest_earnings(Transaction& tx, const std::string& name, std::int64_t count) {
  // The index is by team. This steps from one team to the next, also those with no credit.
  return tx.rows_as<Earning>(R"sql(
      WITH RECURSIVE its_teams (number) AS (
        SELECT min(team) FROM earnings WHERE name = $1
        UNION ALL
        SELECT (SELECT min(team) FROM earnings WHERE name = $1 AND team > number)
        FROM its_teams WHERE number IS NOT NULL)
      SELECT latest.* FROM its_teams, LATERAL (
        SELECT * FROM earnings WHERE name = $1 AND team = number ORDER BY at DESC LIMIT $2) AS latest
      ORDER BY at DESC, ticket LIMIT $2)sql",
                             name, count);
}

std::vector<Earning> earnings_of_unit(Transaction& tx, const std::string& project, std::int64_t run,
                                      std::int64_t clone, std::int64_t gen) {
  return tx.rows_as<Earning>(
      "SELECT * FROM earnings WHERE (project_name, run, clone, gen) = ($1, $2, $3, $4)"
      " ORDER BY at, ticket",
      project, run, clone, gen);
}

std::map<std::string, std::int64_t> count_uncredited(Transaction& tx) {
  return {std::from_range, tx.rows<std::string, std::int64_t>(
                               R"sql(
      SELECT name, sum(units) FROM (
        SELECT name, 1 AS units FROM earnings WHERE fate IN ('invalid', 'released')
        UNION ALL SELECT name, cardinality(times) FROM sealed_earnings WHERE fate <> 'credited') AS uncredited
      GROUP BY name)sql")};
}

std::map<std::string, std::int64_t> count_held(Transaction& tx) {
  return tx.rows<std::string, std::int64_t>(
             "SELECT held_by, count(*) FROM earnings WHERE held_by IS NOT NULL GROUP BY held_by") |
         std::ranges::to<std::map<std::string, std::int64_t>>();
}

}  // namespace foldpost::stats
