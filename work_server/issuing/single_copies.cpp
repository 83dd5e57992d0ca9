#include "work_server/issuing/single_copies.hpp"

namespace foldpost::single_copies {

void remove(Transaction& tx, const TicketId& ticket) {
  tx.execute("DELETE FROM single_copies WHERE ticket = $1", ticket);
}

void follow(Transaction& tx, const Ticket& ticket, const TicketHistory& history) {
  const auto* own = history.receipt_by(ticket.origin);
  if (own == nullptr || own->record.steps == 0) return;
  const Hash& manifest = own->record.manifest;
  const bool has_other = std::ranges::any_of(history.receipts, [&](const auto& receipt) {
    return receipt->server != ticket.origin &&
           history.standing_receipt(receipt->server, manifest) != nullptr;
  });
  if (has_other || history.was_of_no_use(manifest)) {
    remove(tx, ticket.id);
  } else {
    tx.execute("INSERT INTO single_copies VALUES ($1, $2) ON CONFLICT DO NOTHING", ticket.id,
               own->record.accepted_at);
  }
}

bool remove_some_before(Transaction& tx, Time moment) {
  return tx.change(
             "DELETE FROM single_copies WHERE ticket = ANY (ARRAY("
             " SELECT ticket FROM single_copies WHERE since < $1 LIMIT 5000))",
             moment) > 0;
}

void seal(Transaction& tx, const std::vector<TicketId>& tickets) {
  tx.execute(R"sql(
      WITH gone AS (
        DELETE FROM single_copies WHERE ticket = ANY (ARRAY(SELECT decode(json_array_elements_text($1), 'hex')))
        RETURNING *)
      INSERT INTO single_copies
      SELECT substr(sha256((array_agg(ticket))[1]), 1, 16), min(since), sum(results) FROM gone HAVING count(*) > 0)sql",
             tickets);
}

SingleCopies count(Transaction& tx) {
  return tx.rows_as<SingleCopies>("SELECT coalesce(sum(results), 0), min(since) FROM single_copies")
      .at(0);
}

std::optional<Time> oldest(Transaction& tx) {
  return tx.value<std::optional<Time>>("SELECT min(since) FROM single_copies");
}

}  // namespace foldpost::single_copies
