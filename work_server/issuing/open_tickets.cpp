#include "work_server/issuing/open_tickets.hpp"

namespace foldpost::open_tickets {

void add(Transaction& tx, const Ticket& ticket) {
  tx.execute(
      "INSERT INTO open_tickets (id, host, request, donor, timeout_at, deadline_at, device)"
      " VALUES ($1, $2, $3, $4, $5, $6, $7)",
      ticket.id, ticket.host, ticket.request, ticket.donor, ticket.issued_at + ticket.timeout,
      ticket.issued_at + ticket.deadline, ticket.device);
}

std::map<PublicKey, std::map<std::string, std::int64_t>> held_by_all(Transaction& tx) {
  std::map<PublicKey, std::map<std::string, std::int64_t>> counts;
  for (auto& [host, device, count] : tx.rows<PublicKey, std::string, std::int64_t>(
           "SELECT host, coalesce(device, ''), count(*) FROM open_tickets WHERE NOT expired"
           " GROUP BY 1, 2")) {
    counts[host][std::move(device)] = count;
  }
  return counts;
}

std::map<PublicKey, std::vector<TicketId>> of_keys(Transaction& tx, Holder holder,
                                                   const std::string& digits) {
  std::map<PublicKey, std::vector<TicketId>> found;
  for (const auto& [key, id] : tx.rows<PublicKey, TicketId>(
           "SELECT key, id FROM open_tickets, LATERAL (SELECT CASE WHEN $1 THEN host ELSE donor "
           "END)"
           " AS its (key) WHERE NOT expired AND starts_with(encode(key, 'hex'), $2)",
           holder == Holder::host, digits)) {
    found[key].push_back(id);
  }
  return found;
}

void remove(Transaction& tx, const TicketId& ticket) {
  tx.execute("DELETE FROM open_tickets WHERE id = $1", ticket);
}

void expire(Transaction& tx, Time now) {
  tx.execute("UPDATE open_tickets SET expired = true WHERE NOT expired AND deadline_at < $1", now);
}

void seal(Transaction& tx, const std::vector<TicketId>& tickets) {
  tx.execute(R"sql(
      WITH gone AS (
        DELETE FROM open_tickets WHERE id = ANY (ARRAY(SELECT decode(json_array_elements_text($1), 'hex')))
        RETURNING donor, expired)
      INSERT INTO expired_counts AS old SELECT donor, count(*) FROM gone WHERE expired GROUP BY donor
      ON CONFLICT (donor) DO UPDATE SET tickets = old.tickets + excluded.tickets)sql",
             tickets);
}

std::int64_t count_unexpired(Transaction& tx) {
  return tx.value<std::int64_t>("SELECT count(*) FROM open_tickets WHERE NOT expired");
}

}  // namespace foldpost::open_tickets
