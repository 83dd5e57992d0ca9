#include "common/server/journal/returned_tickets.hpp"

namespace foldpost::returned_tickets {

void add(Transaction& tx, const Ticket& ticket, Time now) {
  const Unit& unit = ticket.unit;
  tx.execute("INSERT INTO returned_tickets VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING",
             ticket.id, unit.project, unit.run, unit.clone, unit.gen, now);
}

std::optional<Waiting> next(Transaction& tx, Time now) {
  return tx.row_as<Waiting>(R"sql(
      SELECT ticket, returned_at, sought_since FROM returned_tickets AS this
      WHERE not_before <= $1 AND NOT EXISTS (
        SELECT FROM returned_tickets
        WHERE (project, run, clone) = (this.project, this.run, this.clone) AND gen < this.gen)
      AND NOT EXISTS (SELECT FROM seals WHERE is_awaited AND NOT is_pruned)
      ORDER BY not_before, project, run, clone, gen LIMIT 1)sql",
                            now);
}

void put_off(Transaction& tx, const Unit& unit, Time until) {
  tx.execute(
      "UPDATE returned_tickets SET not_before = $4 WHERE (project, run, clone) = ($1, $2, $3)",
      unit.project, unit.run, unit.clone, until);
}

void note_failed_search(Transaction& tx, const TicketId& ticket, Time now) {
  tx.execute(
      "UPDATE returned_tickets SET sought_since = coalesce(sought_since, $2) WHERE ticket = $1",
      ticket, now);
}

void remove(Transaction& tx, const TicketId& ticket) {
  tx.execute("DELETE FROM returned_tickets WHERE ticket = $1", ticket);
}

bool has(Transaction& tx, const TicketId& ticket) {
  return tx.value<bool>("SELECT EXISTS (SELECT FROM returned_tickets WHERE ticket = $1)", ticket);
}

bool any_untried(Transaction& tx) {
  return tx.value<bool>(
      "SELECT EXISTS (SELECT FROM returned_tickets WHERE not_before = 0)"
      " OR EXISTS (SELECT FROM seals WHERE is_awaited AND NOT is_pruned)");
}

bool any_since(Transaction& tx, Time moment) {
  return tx.value<bool>("SELECT EXISTS (SELECT FROM returned_tickets WHERE returned_at > $1)",
                        moment);
}

std::int64_t count(Transaction& tx) {
  return tx.value<std::int64_t>(
      "SELECT (SELECT count(*) FROM returned_tickets) + coalesce(sum(tickets), 0)"
      " FROM seals WHERE is_awaited AND NOT is_pruned");
}

}  // namespace foldpost::returned_tickets
