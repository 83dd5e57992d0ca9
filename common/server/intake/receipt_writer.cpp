#include "common/server/intake/receipt_writer.hpp"

#include <spdlog/spdlog.h>

#include "common/records/points.hpp"
#include "common/server/database/migrate.hpp"
#include "common/server/intake/offer_decisions.hpp"
#include "common/server/intake/result_queue.hpp"
#include "common/server/journal/returned_tickets.hpp"
#include "common/server/store/missing_files.hpp"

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
  bool misses_any(const std::vector<FileRef>& files) override {
    return missing_files::has_any_of(tx_, files);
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
    if (parcel.is_state_only) result_queue::note_only_state_came(tx_, *parcel.manifest);
    result_queue::add(tx_, *parcel.ticket, parcel.files(), receipt, parcel.receipt.has_value(),
                      now_);
    tx_.after_commit([&queued = parts_.results_queued, parcel, receipt] {
      queued.raise();
      spdlog::info("ticket {}: accepted {} from {}, for {}", receipt->ticket,
                   parcel.ticket->unit.describe(),
                   parcel.receipt ? (*parcel.receipt)->server
                                  : fmt::format("the donor {:.8}", parcel.ticket->donor.hex()),
                   count_of(receipt->points, "point"));
    });
  }

 private:
  Transaction& tx_;
  const ReceiptWriter::Parts& parts_;
  Time now_;
};

RetryAfter retry_as_sealed() {
  return {.reason = "its ticket has just been sealed", .after = 1s};
}

OfferReply answer_from_segments(Transaction& tx, Segments& segments, const RecordSigner& signer,
                                const Parcel& parcel,
                                const std::vector<seals::Listed>& covering) try {
  const TicketId& id = parcel.ticket->id;
  for (const seals::Listed& listed : covering) {
    if (const auto segment = segments.open(listed.seal); segment->contains(id))
      return answer_sealed(signer, parcel, segment->at(id).history());
  }
  return answer_sealed(signer, parcel, journal_table::history(tx, id));
} catch (const HttpError& failure) {
  return RetryAfter{.reason = failure.what(), .only_this_result = true};
}

/// Whether its state alone could be sent, and checked.
bool could_be_cut_short(const Parcel& parcel) {
  // In fewer steps two honest hosts may end so alike that only their frames tell them from a copy.
  constexpr std::int64_t kStepsToDiverge = 10'000;
  const auto& files = parcel.manifest->files;
  return parcel.can_send_part && parcel.manifest->steps >= kStepsToDiverge &&
         steps_count(parcel.ticket->unit, parcel.manifest->steps) && files.size() > 1 &&
         files.front().name == file_name::kState;
}

}  // namespace

Task<std::optional<OfferReply>> ReceiptWriter::consider(Parcel parcel) {
  const Ticket& ticket = *parcel.ticket;
  const auto signer = RecordSigner::of(parts_.self, parts_.peers.time_for(ticket.origin));
  // The usual offer has nothing to write, and is ruled on again when its files are in.
  bool is_usual = false;
  bool is_superseded = false;
  if (!parcel.receipt) {
    co_await parts_.database.query([&](Transaction& tx) {
      const TicketHistory history = journal_table::history(tx, ticket.id);
      is_usual = history.receipt_by(signer.server) == nullptr &&
                 std::holds_alternative<TakeFiles>(
                     rule_on(parcel, history, std::nullopt, signer.server, signer.now));
      is_superseded = is_usual && parts_.own_tickets != nullptr && could_be_cut_short(parcel) &&
                      parts_.own_tickets->is_superseded(tx, ticket);
    });
  }
  if (!is_usual || parcel.earlier_receipt) {
    const auto covering = co_await parts_.database.query(
        [&](Transaction& tx) { return seals::covering(tx, ticket); });
    if (!covering.empty()) {
      co_return co_await parts_.database.read([&](Transaction& tx) {
        return answer_from_segments(tx, parts_.segments, signer, parcel, covering);
      });
    }
  }
  if (!is_usual) {
    auto answer =
        co_await parts_.database.transact([&](Transaction& tx) -> std::optional<OfferReply> {
          if (parts_.journal.is_sealed(tx, ticket)) return retry_as_sealed();
          RecordsInDatabase records(tx, parts_, signer.now);
          return consider_offer(records, signer, parcel);
        });
    if (answer) co_return answer;
  }
  if (auto retry = parts_.drain.send_elsewhere(parcel)) co_return *std::move(retry);
  if (is_superseded) co_return SendFrom{.until = parcel.manifest->files.front().size};
  co_return std::nullopt;
}

Task<OfferReply> ReceiptWriter::conclude(Parcel parcel, std::optional<Fault> fault,
                                         BlobStore::Mark mark) {
  const auto signer = RecordSigner::of(parts_.self, parts_.peers.time_for(parcel.ticket->origin));
  co_return co_await parts_.database.transact(
      [&](Transaction& tx) -> OfferReply {
        if (!fault && parts_.blobs.may_have_removed(parcel.manifest->files, mark))
          return RetryAfter{.reason = "clean-up took a file that this result shares", .after = 1s};
        if (parts_.journal.is_sealed(tx, *parcel.ticket)) return retry_as_sealed();
        RecordsInDatabase records(tx, parts_, signer.now);
        if (!fault && records.history(parcel.ticket->id).receipt_by(signer.server) != nullptr)
          missing_files::remove(tx, parcel.files());
        return conclude_offer(records, signer, parcel, fault);
      },
      WritePlace::repeatable);
}

}  // namespace foldpost
