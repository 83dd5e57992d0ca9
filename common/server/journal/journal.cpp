#include "common/server/journal/journal.hpp"

#include "common/server/journal/ledger_tables.hpp"
#include "common/server/journal/registers.hpp"

namespace foldpost {

bool Journal::append(Transaction& tx, const Envelope& record) {
  const auto id = ticket_of(record);
  if (!id) {
    if (journal_table::contains(tx, record.hash())) return false;
    insert(tx, record, id);
    registers::take(tx, record);
    if (own_changes_ != nullptr && record.holds<ChangeHeading>() &&
        record.peek<ChangeHeading>().origin == server_)
      own_changes_->take_returned_change(tx, record);
    return true;
  }
  TicketRecords& known = about(tx, *id);
  if (known.by_hash.contains(record.hash()) || (record.holds<Ticket>() && known.history.ticket))
    return false;
  insert(tx, record, id);
  const auto entry_before = settle(known.history);
  known.add(record);
  update_ledger(tx, entry_before, known.history);
  tell_origin(tx, record, known);
  return true;
}

void Journal::append_issued(Transaction& tx, const Signed<Ticket>& ticket) {
  insert(tx, ticket.envelope(), ticket->id);
  own_tickets_->take_issued_ticket(tx, *ticket);
}

std::int64_t Journal::end(Transaction& tx) {
  const auto& known = cache_for(tx).end;
  return known ? known->position : journal_table::size(tx);
}

void Journal::tell_origin(Transaction& tx, const Envelope& record, const TicketRecords& known) {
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
        found != known.by_hash.end() ? found->second.peek<Manifest>() : Manifest(), history);
  }
}

void Journal::insert(Transaction& tx, const Envelope& record,
                     const std::optional<TicketId>& ticket) {
  std::optional<Cursor>& end = cache_for(tx).end;
  if (!end) {
    tx.after_commit([this] { grew_.raise(); });
    end = journal_table::end(tx);
  }
  const Hash hash = record.hash();
  end = journal_table::next_cursor(end.value_or(Cursor()), hash);
  journal_table::insert(tx, {.cursor = *end, .hash = hash, .ticket = ticket, .record = record});
}

void Journal::TicketRecords::add(const Envelope& record) {
  history.add(record);
  by_hash.emplace(record.hash(), record);
}

Journal::Cache& Journal::cache_for(Transaction& tx) {
  if (cache_.write_number != tx.write_number()) cache_ = {.write_number = tx.write_number()};
  return cache_;
}

Journal::TicketRecords& Journal::about(Transaction& tx, const TicketId& id) {
  const auto [known, is_new] = cache_for(tx).tickets.try_emplace(id);
  if (is_new) {
    for (const Envelope& record : journal_table::about(tx, id)) known->second.add(record);
  }
  return known->second;
}

void Journal::read_ahead(Transaction& tx, const std::vector<TicketId>& ids) {
  for (const auto& [id, records] : journal_table::about_each(tx, ids)) {
    TicketRecords& known = cache_for(tx).tickets[id] = {};
    for (const Envelope& record : records) known.add(record);
  }
}

}  // namespace foldpost
