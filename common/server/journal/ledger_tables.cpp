#include "common/server/journal/ledger_tables.hpp"

#include "common/server/journal/registers.hpp"

namespace foldpost {

void update_ledger(Transaction& tx, const std::optional<LedgerEntry>& before,
                   const TicketHistory& history) {
  const auto after = settle(history);
  if (!history.ticket || before == after) return;
  const Ticket& ticket = history.ticket->record;
  if (before) {
    tx.execute(R"sql(
        WITH entry AS (DELETE FROM ledger WHERE ticket = $1 RETURNING *)
        UPDATE donor_totals
        SET good_share = good_share - share, invalid = invalid - (receipt IS NULL)::int
        FROM entry WHERE donor_totals.donor = entry.donor)sql",
               ticket.id);
  }
  if (!after) return;
  tx.execute(R"sql(
      WITH entry AS (
        INSERT INTO ledger (ticket, receipt, at, steps, points, name, team, donor, share)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9))
      INSERT INTO donor_totals AS total VALUES ($8, $9, $10) ON CONFLICT (donor)
      DO UPDATE SET good_share = total.good_share + $9, invalid = total.invalid + $10)sql",
             ticket.id, after->receipt, after->at, after->steps, after->points, ticket.name,
             ticket.team, ticket.donor, unit_share(after->steps, ticket.credit.full_steps),
             after->invalid() ? 1 : 0);
}

void seal_ledger(Transaction& tx, const std::vector<TicketId>& tickets,
                 const std::vector<DonorShare>& sealed) {
  tx.execute(R"sql(
      WITH entries AS (
        DELETE FROM ledger WHERE ticket = ANY (ARRAY(SELECT decode(json_array_elements_text($1), 'hex')))
        RETURNING donor, -share AS share, -(receipt IS NULL)::int AS invalid)
      INSERT INTO donor_totals AS total
      SELECT donor, sum(share), sum(invalid) FROM (
        TABLE entries UNION ALL SELECT decode(donor, 'hex'), share, invalid
        FROM json_to_recordset($2) AS sealed (donor text, share bigint, invalid bigint)) AS changes
      GROUP BY donor ON CONFLICT (donor) DO UPDATE
      SET good_share = total.good_share + excluded.good_share, invalid = total.invalid + excluded.invalid
      WHERE (excluded.good_share, excluded.invalid) <> (0, 0))sql",
             tickets, sealed);
}

std::optional<LedgerEntry> ledger_entry(Transaction& tx, const TicketId& ticket) {
  return tx.row_as<LedgerEntry>("SELECT receipt, at, steps, points FROM ledger WHERE ticket = $1",
                                ticket);
}

Standing ledger_standing(Transaction& tx, const PublicKey& donor) {
  return tx.row_as<Standing>("SELECT good_share, invalid FROM donor_totals WHERE donor = $1", donor)
      .value_or(Standing());
}

bool has_returned_a_unit(Transaction& tx, const PublicKey& donor) {
  return tx.value<bool>("SELECT EXISTS (SELECT FROM donor_totals WHERE donor = $1)", donor);
}

DonorList find_donors(Transaction& tx, const DonorQuery& query) {
  DonorList list;
  for (auto& [donor, name, points, units, invalid, last_at] :
       tx.rows<PublicKey, std::string, std::int64_t, std::int64_t, std::int64_t, Time>(
           R"sql(
      WITH aliases AS (SELECT alias FROM donor_names WHERE name = $1 UNION SELECT $1),
      lines AS (
        SELECT donor, name, points, (steps > 0)::int AS units, (receipt IS NULL)::int AS invalid, at
        FROM ledger WHERE name IN (TABLE aliases) OR donor = $2
        UNION ALL SELECT donor, signed_name, each.points, (fate = 'credited')::int, (fate = 'invalid')::int, at
        FROM sealed_earnings, unnest(times, points) AS each (at, points)
        WHERE signed_name IN (TABLE aliases) OR donor = $2),
      sums AS (
        SELECT donor, given_name(donor, name) COLLATE "C" AS name, sum(points) AS points, sum(units) AS units,
          sum(invalid) AS invalid, max(at) AS at FROM lines GROUP BY donor, lines.name)
      SELECT donor, name, sum(points), sum(units), sum(invalid), max(at) FROM sums WHERE name = $1 OR donor = $2
      GROUP BY donor, name ORDER BY 3 DESC, donor, name LIMIT $3)sql",
           query.name, query.donor, DonorList::kMaxDonors)) {
    list.donors.emplace_back(donor, std::move(name), points, units, invalid, last_at,
                             registers::flags(tx, donor));
  }
  return list;
}

std::vector<std::string> find_wrong_totals(Transaction& tx) {
  return tx.column<std::string>(R"sql(
      SELECT 'the donor ' || encode(donor, 'hex') FROM (
        SELECT donor, share, (receipt IS NULL)::int AS invalid FROM ledger
        UNION ALL SELECT donor, share, (fate = 'invalid')::int * cardinality(times) FROM sealed_earnings
        UNION ALL SELECT donor, -good_share, -invalid FROM donor_totals) AS differences
      GROUP BY donor HAVING sum(share) <> 0 OR sum(invalid) <> 0)sql");
}

}  // namespace foldpost
