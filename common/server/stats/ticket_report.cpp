#include "common/server/stats/ticket_report.hpp"

#include <ranges>

#include "common/net/http_error.hpp"
#include "common/server/journal/donor_names.hpp"

namespace foldpost {
namespace {

template <class T>
std::vector<T> records_of(const std::vector<Stored<T>>& stored) {
  return stored | std::views::transform(&Stored<T>::record) | std::ranges::to<std::vector>();
}

}  // namespace

std::optional<Whereabouts> whereabouts_of(const TicketHistory& history, const PublicKey& host) {
  if (!history.ticket || history.ticket->record.host != host || history.receipts.empty())
    return std::nullopt;
  const Ticket& ticket = history.ticket->record;
  Whereabouts found{.ticket = ticket.id};
  for (const auto& receipt : history.receipts) {
    const std::string& server = receipt.record.server;
    if (!history.lost_by(server) && found.held_by != ticket.origin) found.held_by = server;
  }
  if (const auto* verdict = history.verdict()) {
    found.outcome = verdict->record.outcome;
    found.reason = verdict->record.reason;
    found.wanted_state = verdict->record.wanted_state;
  }
  return found;
}

TicketReport read_ticket_report(Transaction& tx, const TicketId& id, const TicketRecords& records) {
  const TicketHistory history = records.history();
  if (!history.ticket) throw HttpError(Status::not_found, "this server knows no ticket {}", id);
  const Ticket& ticket = history.ticket->record;
  TicketReport report{.id = ticket.id,
                      .origin = ticket.origin,
                      .unit = ticket.unit,
                      .name = donor_names::resolve(tx, ticket.donor, ticket.name),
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
  if (const auto entry = settle(history)) report.points = entry->points;
  return report;
}

}  // namespace foldpost
