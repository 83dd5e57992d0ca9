#include "common/server/journal/journal.hpp"

#include "common/server/journal/donor_names.hpp"
#include "common/server/journal/ledger_tables.hpp"
#include "common/server/journal/registers.hpp"
#include "common/server/journal/seals.hpp"

namespace foldpost {
namespace {

/// A result's receipt, its verdict and its second copy follow each other within seconds.
constexpr std::size_t kMostTicketsInMemory = 2000;

}  // namespace

bool Journal::append(Transaction& tx, const Envelope& record, Source source) {
  const auto id = ticket_of(record);
  const journal_table::Entry entry{
      .hash = record.hash(), .ticket = id, .is_relayed = source == Source::peer, .record = record};
  if (const auto name = donor_names::brought_by(record)) donor_names::add(tx, {*name});
  if (!id) {
    if (journal_table::contains(tx, entry.hash)) return false;
    insert(tx, entry);
    take_record_of_no_ticket(tx, record, end(tx));
    return true;
  }
  Known& known = about(tx, *id);
  // A ticket comes once, and before all else. Only a sealed one can be missing.
  const bool is_first = record.holds<Ticket>();
  if (known.by_hash.contains(entry.hash) || is_first == known.history.ticket.has_value())
    return false;
  const Ticket ticket = known.history.ticket ? known.history.ticket->record : record.peek<Ticket>();
  if (is_sealed(tx, ticket)) return false;
  insert(tx, entry, is_first ? &ticket : nullptr);
  const auto entry_before = settle(known.history);
  known.add(entry.hash, record);
  update_ledger(tx, entry_before, known.history);
  tell_origin(tx, record, known, source);
  return true;
}

void Journal::take_record_of_no_ticket(Transaction& tx, const Envelope& record,
                                       std::int64_t position) {
  registers::take(tx, record);
  if (record.holds<Seal>()) {
    const auto seal = record.peek<Seal>();
    seals::add(tx, position, seal, seal.origin == server_);
    last_sealed_week_ = std::max(seals::last_week(tx), last_sealed_week_.value_or(0));
  }
  if (own_changes_ == nullptr) return;
  if (record.holds<Erase>()) own_changes_->take_erasure(tx, record.peek<Erase>().donor);
  if (record.holds<ChangeHeading>() && record.peek<ChangeHeading>().origin == server_)
    own_changes_->take_returned_change(tx, record);
}

void Journal::take_seals_and_erasures_again(Transaction& tx) {
  for (const std::string_view kind : {Seal::kRecord, Erase::kRecord}) {
    for (const std::int64_t position :
         journal_table::positions_of(tx, Envelope::payload_type(kind))) {
      const Envelope record = journal_table::at(tx, position);
      take_record_of_no_ticket(tx, record, position);
      if (record.holds<Erase>()) donor_names::note_renamed(tx, record.peek<Erase>().donor);
    }
  }
}

void Journal::append_issued(Transaction& tx, const Signed<Ticket>& ticket) {
  insert(tx, {.hash = ticket.hash(), .ticket = ticket->id, .record = ticket.envelope()}, &*ticket);
  own_tickets_->take_issued_ticket(tx, *ticket);
}

void Journal::remove(Transaction& tx, const std::vector<TicketId>& tickets) {
  journal_table::remove(tx, tickets);
  cache_ = {};
  tx.after_failure([this] { cache_ = {}; });
}

bool Journal::is_sealed(Transaction& tx, const Ticket& ticket) {
  if (!last_sealed_week_) last_sealed_week_ = seals::last_week(tx);
  return week_of(ticket.issued_at) <= last_sealed_week_ && !seals::covering(tx, ticket).empty();
}

std::int64_t Journal::end(Transaction& tx) {
  return cache_for(tx).end.position;
}

void Journal::tell_origin(Transaction& tx, const Envelope& record, const Known& known,
                          Source source) {
  const TicketHistory& history = known.history;
  if (own_tickets_ == nullptr || !history.ticket || history.ticket->record.origin != server_)
    return;
  const Ticket& ticket = history.ticket->record;
  if (record.holds<Ticket>()) {
    own_tickets_->take_returned_ticket(tx, ticket);
  } else if (record.holds<Receipt>()) {
    own_tickets_->take_receipt(tx, ticket, record.peek<Receipt>(), history);
  } else if (record.holds<Verdict>()) {
    const auto verdict = record.peek<Verdict>();
    const auto found = known.by_hash.find(verdict.manifest);
    own_tickets_->take_verdict(
        tx, ticket, verdict,
        found != known.by_hash.end() ? found->second.peek<Manifest>() : Manifest(), history,
        source == Source::peer);
  }
}

void Journal::insert(Transaction& tx, journal_table::Entry entry, const Ticket* issued) {
  Cache& cache = cache_for(tx);
  if (!std::exchange(cache.will_raise, true)) tx.after_commit([this] { grew_.raise(); });
  cache.end = entry.cursor = journal_table::next_cursor(cache.end, entry.hash);
  journal_table::insert(tx, entry, issued);
}

Journal::Known::Known(const std::vector<Envelope>& records) {
  for (const Envelope& record : records) add(record.hash(), record);
}

void Journal::Known::add(const Hash& hash, const Envelope& record) {
  history.add(record);
  by_hash.emplace(hash, record);
}

Journal::Cache& Journal::cache_for(Transaction& tx) {
  if (cache_.write_number == tx.write_number()) return cache_;
  const Cursor end = journal_table::end(tx).value_or(Cursor());
  if (end != cache_.end || cache_.tickets.size() > kMostTicketsInMemory) cache_ = {.end = end};
  cache_.write_number = tx.write_number();
  cache_.will_raise = false;
  return cache_;
}

Journal::Known& Journal::about(Transaction& tx, const TicketId& id) {
  auto& tickets = cache_for(tx).tickets;
  if (const auto known = tickets.find(id); known != tickets.end()) return known->second;
  return tickets.try_emplace(id, journal_table::about(tx, id)).first->second;
}

void Journal::read_ahead(Transaction& tx, std::vector<TicketId> ids) {
  auto& tickets = cache_for(tx).tickets;
  std::erase_if(ids, [&](const TicketId& id) { return tickets.contains(id); });
  if (ids.empty()) return;
  for (const auto& [id, its] : journal_table::about_each(tx, ids))
    tickets.try_emplace(id, its.records);
}

}  // namespace foldpost
