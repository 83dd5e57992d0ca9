#include "common/protocol/ledger.hpp"

namespace foldpost {
namespace {

Time time_of(const Stored<Receipt>& receipt) {
  return receipt->accepted_at;
}
Time time_of(const Stored<Verdict>& verdict) {
  return verdict->judged_at;
}

template <class T, class Predicate>
const Stored<T>* earliest(const std::vector<Stored<T>>& records, Predicate wanted) {
  const Stored<T>* first = nullptr;
  for (const auto& each : records) {
    if (!wanted(each.record)) continue;
    if (first == nullptr || time_of(each) < time_of(*first) ||
        (time_of(each) == time_of(*first) && each.envelope.hash() < first->envelope.hash())) {
      first = &each;
    }
  }
  return first;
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
  }
}

std::optional<Hash> TicketHistory::judged_manifest() const {
  if (!ticket) return std::nullopt;
  // The receipt goes first: a second manifest also gets a verdict, perhaps before the first does.
  if (const auto* receipt = receipt_by(ticket->record.origin)) return receipt->record.manifest;
  if (const auto* verdict = earliest(verdicts, kAny)) return verdict->record.manifest;
  return std::nullopt;
}

const Stored<Receipt>* TicketHistory::receipt_for(const Hash& manifest) const {
  return earliest(receipts, [&](const Receipt& each) { return each.manifest == manifest; });
}

const Stored<Receipt>* TicketHistory::receipt_by(std::string_view server) const {
  return earliest(receipts, [&](const Receipt& each) { return each.server == server; });
}

const Stored<Verdict>* TicketHistory::verdict_for(const Hash& manifest) const {
  const auto about = [&](const Verdict& each) { return each.manifest == manifest; };
  const auto* invalid = earliest(verdicts, [&](const Verdict& each) {
    return about(each) && each.outcome == Outcome::invalid;
  });
  return invalid != nullptr ? invalid : earliest(verdicts, about);
}

std::optional<LedgerEntry> settle(const TicketHistory& history) {
  if (!history.ticket) return std::nullopt;
  const auto judged = history.judged_manifest();
  const auto* verdict = judged ? history.verdict_for(*judged) : nullptr;
  if (verdict != nullptr && verdict->record.outcome == Outcome::invalid) {
    return LedgerEntry{.at = verdict->record.judged_at};
  }
  const auto* receipt = judged ? history.receipt_for(*judged) : earliest(history.receipts, kAny);
  if (receipt == nullptr) return std::nullopt;
  return LedgerEntry{.receipt = receipt->envelope.hash(),
                     .at = receipt->record.accepted_at,
                     .steps = receipt->record.steps,
                     .points = receipt->record.points};
}

}  // namespace foldpost
