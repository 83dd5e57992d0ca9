#include "common/server/stats/earning.hpp"

namespace foldpost::stats {
namespace {

Fate fate_of(const LedgerEntry& entry, const DonorFlags& flags) {
  if (entry.invalid()) return Fate::invalid;
  if (entry.steps == 0) return Fate::released;
  return flags.cancelled.set ? Fate::cancelled : Fate::credited;
}

/// Of several, the first by name, so that every server says the same.
std::optional<std::string> collector_holding(const TicketHistory& history) {
  std::optional<std::string> holder;
  if (history.judged_manifest()) return holder;
  for (const auto& receipt : history.receipts) {
    if (history.lost_by(receipt->server)) continue;
    holder = std::min(holder.value_or(receipt->server), receipt->server);
  }
  return holder;
}

}  // namespace

std::optional<Earning> earning_of(const TicketHistory& history, const std::string& name,
                                  const DonorFlags& flags) {
  const auto entry = settle(history);
  if (!entry || !history.ticket) return std::nullopt;
  const Ticket& ticket = history.ticket->record;
  const Fate fate = fate_of(*entry, flags);
  return Earning{.ticket = ticket.id,
                 .donor = ticket.donor,
                 .host = ticket.host,
                 .name = flags.hidden() ? kHiddenName : name,
                 .team = ticket.team,
                 .project = ticket.unit.project,
                 .project_name = ticket.unit.in_public().project_name,
                 .run = ticket.unit.run,
                 .clone = ticket.unit.clone,
                 .gen = ticket.unit.gen,
                 .issued_at = ticket.issued_at,
                 .at = entry->at,
                 .points = fate == Fate::credited ? entry->points : 0,
                 .fate = fate,
                 .held_by = collector_holding(history)};
}

}  // namespace foldpost::stats
