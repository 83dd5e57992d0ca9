#include "work_server/scheduling/open_tickets.hpp"

namespace foldpost::open_tickets {

void add(Transaction& tx, const Ticket& ticket) {
  tx.execute(
      "INSERT INTO open_tickets (id, host, request, donor, timeout_at, deadline_at) VALUES ($1, "
      "$2, $3, $4, $5, $6)",
      ticket.id, ticket.host, ticket.request, ticket.donor, ticket.issued_at + ticket.timeout,
      ticket.issued_at + ticket.deadline);
}

void remove(Transaction& tx, const TicketId& ticket) {
  tx.execute("DELETE FROM open_tickets WHERE id = $1", ticket);
}

std::optional<TicketId> find(Transaction& tx, const PublicKey& host, const RequestId& request,
                             Time now) {
  return tx.find<TicketId>(
      "SELECT id FROM open_tickets WHERE host = $1 AND request = $2 AND timeout_at > $3", host,
      request, now);
}

void expire(Transaction& tx, Time now) {
  tx.execute("UPDATE open_tickets SET expired = true WHERE NOT expired AND deadline_at < $1", now);
}

std::int64_t count_unexpired(Transaction& tx) {
  return tx.value<std::int64_t>("SELECT count(*) FROM open_tickets WHERE NOT expired");
}

std::int64_t count_expired(Transaction& tx, const PublicKey& donor) {
  return tx.value<std::int64_t>("SELECT count(*) FROM open_tickets WHERE expired AND donor = $1",
                                donor);
}

}  // namespace foldpost::open_tickets
