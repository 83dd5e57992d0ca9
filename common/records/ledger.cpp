#include "common/records/ledger.hpp"

#include <algorithm>

namespace foldpost {
namespace {

Time time_of(const Stored<Receipt>& receipt) {
  return receipt->accepted_at;
}
Time time_of(const Stored<Verdict>& verdict) {
  return verdict->judged_at;
}

/// The first of those wanted, by time and then by hash.
template <class T, class Predicate, class Order = std::less<>>
const Stored<T>* first(const std::vector<Stored<T>>& records, Predicate wanted, Order before = {}) {
  const auto place = [](const Stored<T>& record) {
    return std::pair(time_of(record), record.hash);
  };
  const Stored<T>* found = nullptr;
  for (const auto& each : records) {
    if (wanted(each.record) && (found == nullptr || before(place(each), place(*found)))) {
      found = &each;
    }
  }
  return found;
}

constexpr auto kAny = [](const auto& /*record*/) { return true; };

}  // namespace

void TicketHistory::add(Envelope record) {
  if (record.holds<Ticket>()) {
    ticket.emplace(std::move(record));
  } else if (record.holds<Receipt>()) {
    receipts.emplace_back(std::move(record));
  } else if (record.holds<Refusal>()) {
    refusals.emplace_back(std::move(record));
  } else if (record.holds<Verdict>()) {
    verdicts.emplace_back(std::move(record));
  } else if (record.holds<Loss>()) {
    losses.emplace_back(std::move(record));
  }
}

std::optional<Hash> TicketHistory::judged_manifest() const {
  if (!ticket) return std::nullopt;
  // The receipt goes first: a second manifest also gets a verdict, perhaps before the first does.
  if (const auto* receipt = receipt_by(ticket->record.origin)) return receipt->record.manifest;
  if (const auto* verdict = first(verdicts, kAny)) return verdict->record.manifest;
  return std::nullopt;
}

const Stored<Receipt>* TicketHistory::receipt_for(const Hash& manifest) const {
  return first(receipts, [&](const Receipt& each) { return each.manifest == manifest; });
}

const Stored<Receipt>* TicketHistory::receipt_by(std::string_view server) const {
  return first(receipts, [&](const Receipt& each) { return each.server == server; });
}

const Stored<Verdict>* TicketHistory::verdict_for(const Hash& manifest) const {
  const auto about = [&](const Verdict& each) { return each.manifest == manifest; };
  const auto* invalid = first(verdicts, [&](const Verdict& each) {
    return about(each) && each.outcome == Outcome::invalid;
  });
  return invalid != nullptr ? invalid : first(verdicts, about, std::greater());
}

const Stored<Verdict>* TicketHistory::verdict() const {
  const auto judged = judged_manifest();
  return judged ? verdict_for(*judged) : nullptr;
}

bool TicketHistory::was_of_no_use(const Hash& manifest) const {
  const auto* verdict = verdict_for(manifest);
  return verdict != nullptr && (verdict->record.outcome == Outcome::invalid ||
                                verdict->record.outcome == Outcome::not_needed);
}

bool TicketHistory::lost_by(std::string_view server) const {
  return std::ranges::any_of(losses, [&](const auto& loss) {
    return loss->server == server && std::ranges::none_of(receipts, [&](const auto& receipt) {
             return receipt->server == server && receipt->accepted_at > loss->noticed_at;
           });
  });
}

const Stored<Receipt>* TicketHistory::standing_receipt(std::string_view server,
                                                       const Hash& manifest) const {
  const auto is_its = [&](const Receipt& each) {
    return each.server == server && each.manifest == manifest;
  };
  return lost_by(server) ? nullptr : first(receipts, is_its, std::greater());
}

bool is_spent(const TicketHistory& history) {
  const auto entry = settle(history);
  return history.verdict() != nullptr || (entry && entry->steps == 0);
}

std::optional<LedgerEntry> settle(const TicketHistory& history) {
  if (!history.ticket) return std::nullopt;
  const auto judged = history.judged_manifest();
  const auto* verdict = history.verdict();
  if (verdict != nullptr && verdict->record.outcome == Outcome::invalid) {
    return LedgerEntry{.at = verdict->record.judged_at};
  }
  const auto* receipt = judged ? history.receipt_for(*judged) : first(history.receipts, kAny);
  if (receipt == nullptr) return std::nullopt;
  return LedgerEntry{.receipt = receipt->hash,
                     .at = receipt->record.accepted_at,
                     .steps = receipt->record.steps,
                     .points = receipt->record.points};
}

}  // namespace foldpost
