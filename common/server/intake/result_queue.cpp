#include "common/server/intake/result_queue.hpp"

#include "common/server/journal/journal.hpp"

namespace foldpost::result_queue {

void add(Transaction& tx, const Ticket& ticket, const Signed<Receipt>& receipt, Time now) {
  tx.execute(
      "INSERT INTO results (ticket, origin, manifest, receipt, accepted_at) VALUES ($1, $2, $3, "
      "$4, $5)",
      ticket.id, ticket.origin, receipt->manifest, receipt.hash(), now);
}

std::optional<Hash> held_manifest(Transaction& tx, const TicketId& ticket) {
  return tx.find<Hash>("SELECT manifest FROM results WHERE ticket = $1", ticket);
}

std::optional<Parcel> next(Transaction& tx, const std::string& origin, Time now) {
  const auto row = tx.row<TicketId, Hash, Hash>(
      "SELECT ticket, manifest, receipt FROM results"
      " WHERE origin = $1 AND settled_at IS NULL AND not_before <= $2"
      " ORDER BY greatest(accepted_at, not_before) LIMIT 1",
      origin, now);
  if (!row) return std::nullopt;
  const auto& [id, manifest, receipt] = *row;
  auto ticket = Journal::ticket(tx, id);
  if (!ticket) throw Error("the journal has lost ticket {}", id);
  return Parcel{.ticket = Signed<Ticket>::verify(*std::move(ticket)),
                .manifest = Signed<Manifest>::verify(Journal::get(tx, manifest)),
                .receipt = Signed<Receipt>::verify(Journal::get(tx, receipt))};
}

void put_off(Transaction& tx, const TicketId& ticket, Time until) {
  tx.execute("UPDATE results SET not_before = $2 WHERE ticket = $1", ticket, until);
}

bool settle(Transaction& tx, const TicketId& ticket, Time now) {
  return tx.execute("UPDATE results SET settled_at = $2 WHERE ticket = $1 AND settled_at IS NULL",
                    ticket, now) == 1;
}

Counts count(Transaction& tx) {
  return std::make_from_tuple<Counts>(
      tx.rows<std::int64_t, std::int64_t>(
            "SELECT count(*) - count(settled_at), count(settled_at) FROM results")
          .at(0));
}

}  // namespace foldpost::result_queue
