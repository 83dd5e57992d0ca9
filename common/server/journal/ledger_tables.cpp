#include "common/server/journal/ledger_tables.hpp"

namespace foldpost {
namespace {

void add_to_totals(Transaction& tx, const Ticket& ticket, const LedgerEntry& entry,
                   std::int64_t sign) {
  tx.execute(
      "INSERT INTO name_totals AS total VALUES ($1, $2, $3, $4) ON CONFLICT (name, team)"
      " DO UPDATE SET score = total.score + $3, units = total.units + $4",
      ticket.name, ticket.team, sign * entry.points, entry.steps > 0 ? sign : 0);
  tx.execute(
      "INSERT INTO donor_totals AS total VALUES ($1, $2, $3) ON CONFLICT (donor)"
      " DO UPDATE SET good_share = total.good_share + $2, invalid = total.invalid + $3",
      ticket.donor, sign * unit_share(entry.steps, ticket.credit.full_steps),
      entry.invalid() ? sign : 0);
}

}  // namespace

void update_ledger(Transaction& tx, const TicketHistory& history) {
  if (!history.ticket) return;
  const Ticket& ticket = history.ticket->record;
  const auto before = ledger_entry(tx, ticket.id);
  const auto after = settle(history);
  if (before == after) return;
  if (before) {
    tx.execute("DELETE FROM ledger WHERE ticket = $1", ticket.id);
    add_to_totals(tx, ticket, *before, -1);
  }
  if (after) {
    tx.execute(
        "INSERT INTO ledger (ticket, receipt, at, steps, points, name, team, donor, share)"
        " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)",
        ticket.id, after->receipt, after->at, after->steps, after->points, ticket.name, ticket.team,
        ticket.donor, unit_share(after->steps, ticket.credit.full_steps));
    add_to_totals(tx, ticket, *after, 1);
  }
}

std::optional<LedgerEntry> ledger_entry(Transaction& tx, const TicketId& ticket) {
  const auto row = tx.row<std::optional<Hash>, Time, std::int64_t, std::int64_t>(
      "SELECT receipt, at, steps, points FROM ledger WHERE ticket = $1", ticket);
  if (!row) return std::nullopt;
  return std::make_from_tuple<LedgerEntry>(*row);
}

Standing ledger_standing(Transaction& tx, const PublicKey& donor) {
  const auto row = tx.row<std::int64_t, std::int64_t>(
      "SELECT good_share, invalid FROM donor_totals WHERE donor = $1", donor);
  return row ? std::make_from_tuple<Standing>(*row) : Standing{};
}

std::vector<std::string> find_wrong_totals(Transaction& tx) {
  std::vector<std::string> wrong;
  for (auto& [who] : tx.rows<std::string>(R"sql(
      SELECT format('%s in team %s', name, team) FROM (
        SELECT name, team, points, (steps > 0)::int AS units FROM ledger
        UNION ALL SELECT name, team, -score, -units FROM name_totals) AS differences
      GROUP BY name, team HAVING sum(points) <> 0 OR sum(units) <> 0
      UNION ALL
      SELECT 'the donor ' || encode(donor, 'hex') FROM (
        SELECT donor, share, (receipt IS NULL)::int AS invalid FROM ledger
        UNION ALL SELECT donor, -good_share, -invalid FROM donor_totals) AS differences
      GROUP BY donor HAVING sum(share) <> 0 OR sum(invalid) <> 0)sql")) {
    wrong.push_back(std::move(who));
  }
  return wrong;
}

}  // namespace foldpost
