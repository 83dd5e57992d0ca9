#include "common/server/stats/ticket_report.hpp"

#include <ranges>

#include "common/net/http_error.hpp"
#include "common/server/journal/journal_table.hpp"
#include "common/server/journal/ledger_tables.hpp"

namespace foldpost {
namespace {

template <class T>
std::vector<T> records_of(const std::vector<Stored<T>>& stored) {
  return stored | std::views::transform(&Stored<T>::record) | std::ranges::to<std::vector>();
}

Whereabouts whereabouts_of(const Ticket& ticket, const TicketHistory& history) {
  Whereabouts found{.ticket = ticket.id};
  for (const auto& receipt : history.receipts) {
    const std::string& server = receipt.record.server;
    if (!history.lost_by(server) && found.held_by != ticket.origin) found.held_by = server;
  }
  if (const auto* verdict = history.verdict()) {
    found.outcome = verdict->record.outcome;
    found.reason = verdict->record.reason;
  }
  return found;
}

}  // namespace

TicketReport read_ticket_report(Transaction& tx, std::string_view id) {
  const TicketHistory history = journal_table::history(tx, TicketId::parse(id));
  if (!history.ticket) {
    throw HttpError(Status::not_found,
                    "this server knows no ticket {}; one that has no receipt yet "
                    "is known only to its origin and that origin's collectors",
                    id);
  }
  const Ticket& ticket = history.ticket->record;
  TicketReport report{.id = ticket.id,
                      .origin = ticket.origin,
                      .unit = ticket.unit,
                      .name = ticket.name,
                      .team = ticket.team,
                      .issued_at = ticket.issued_at,
                      .receipts = records_of(history.receipts),
                      .refusals = records_of(history.refusals),
                      .losses = records_of(history.losses)};
  std::ranges::sort(report.receipts, {}, &Receipt::accepted_at);
  const auto is_copy = [](const Receipt& each) { return each.is_copy.value_or(false); };
  report.copies.assign_range(report.receipts | std::views::filter(is_copy));
  std::erase_if(report.receipts, is_copy);
  if (const auto* verdict = history.verdict()) report.verdict = verdict->record;
  if (const auto entry = ledger_entry(tx, ticket.id)) report.points = entry->points;
  return report;
}

WhereaboutsReply read_whereabouts(Transaction& tx, const PublicKey& host,
                                  const WhereaboutsQuery& query) {
  require_between("the number of tickets", query.tickets.size(), 0, WhereaboutsQuery::kMaxTickets);
  WhereaboutsReply reply;
  for (const TicketId& id : query.tickets) {
    const TicketHistory history = journal_table::history(tx, id);
    if (history.ticket && history.ticket->record.host == host && !history.receipts.empty()) {
      reply.results.push_back(whereabouts_of(history.ticket->record, history));
    }
  }
  return reply;
}

}  // namespace foldpost
