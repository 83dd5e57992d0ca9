#include "common/server/intake/receipt_writer.hpp"

#include <spdlog/spdlog.h>

#include "common/server/database/migrate.hpp"
#include "common/server/intake/offer_decisions.hpp"
#include "common/server/intake/result_queue.hpp"
#include "common/server/journal/returned_tickets.hpp"

namespace foldpost {
namespace {

class RecordsInDatabase final : public ResultRecords {
 public:
  RecordsInDatabase(Transaction& tx, const ReceiptWriter::Parts& parts, Time now)
      : tx_(tx), parts_(parts), now_(now) {}

  TicketHistory history(const TicketId& id) override { return parts_.journal.history(tx_, id); }
  std::optional<Hash> held_manifest(const TicketId& id) override {
    return result_queue::held_manifest(tx_, id);
  }
  std::int64_t count_forwards_waiting() override {
    return result_queue::count_forwards_waiting(tx_, parts_.self.name);
  }
  bool may_be_behind_peers() override {
    return std::ranges::any_of(parts_.self.active_peers(), [&](const ServerEntry& peer) {
      return !parts_.peers.contact(peer.name).followed_to_end;
    });
  }

  bool append(const Envelope& record) override { return parts_.journal.append(tx_, record); }
  void note_returned(const Ticket& ticket) override { returned_tickets::add(tx_, ticket, now_); }
  /// The first answer's commit may have been cut off before a standby had it.
  void note_repeated_answer() override { make_commit_reach_standby(tx_); }
  void hold(const Parcel& parcel, const Signed<Receipt>& receipt) override {
    result_queue::add(tx_, parcel, receipt, now_);
    tx_.after_commit([&journal = parts_.journal, parcel, receipt] {
      journal.grew().raise();
      spdlog::info("ticket {}: accepted {} from {}, for {}", receipt->ticket,
                   parcel.ticket->unit.describe(),
                   parcel.receipt ? (*parcel.receipt)->server : parcel.ticket->name,
                   count_of(receipt->points, "point"));
    });
  }

 private:
  Transaction& tx_;
  const ReceiptWriter::Parts& parts_;
  Time now_;
};

}  // namespace

Task<std::optional<OfferReply>> ReceiptWriter::consider(Parcel parcel) {
  const Ticket& ticket = *parcel.ticket;
  const auto signer = RecordSigner::of(parts_.self, parts_.peers.time_for(ticket.origin));
  // The usual offer has nothing to write, and is ruled on again when its files are in.
  bool is_usual = false;
  if (!parcel.receipt) {
    is_usual = co_await parts_.database.query([&](Transaction& tx) {
      const TicketHistory history = journal_table::history(tx, ticket.id);
      return history.receipt_by(signer.server) == nullptr &&
             std::holds_alternative<TakeFiles>(
                 rule_on(parcel, history, std::nullopt, signer.server, signer.now));
    });
  }
  if (!is_usual) {
    auto answer = co_await parts_.database.transact([&](Transaction& tx) {
      RecordsInDatabase records(tx, parts_, signer.now);
      return consider_offer(records, signer, parcel);
    });
    if (answer) co_return answer;
  }
  co_return parts_.drain.send_elsewhere(parcel);
}

Task<OfferReply> ReceiptWriter::conclude(Parcel parcel, std::optional<Fault> fault,
                                         BlobStore::Mark mark) {
  const auto signer = RecordSigner::of(parts_.self, parts_.peers.time_for(parcel.ticket->origin));
  co_return co_await parts_.database.transact([&](Transaction& tx) -> OfferReply {
    if (!fault && parts_.blobs.may_have_removed(parcel.manifest->files, mark))
      return RetryAfter{.reason = "clean-up took a file that this result shares", .after = 1s};
    RecordsInDatabase records(tx, parts_, signer.now);
    return conclude_offer(records, signer, parcel, fault);
  });
}

}  // namespace foldpost
