#include "common/server/intake/offer_decisions.hpp"

#include <spdlog/spdlog.h>

#include "common/records/points.hpp"

namespace foldpost {
namespace {

/// So that a host's result never waits for its verdict behind a collector's whole backlog.
constexpr std::int64_t kMaxForwardsWaiting = 200;

OfferReply decline(ResultRecords& records, const RecordSigner& signer, const Parcel& parcel,
                   const Fault& fault) {
  const Ticket& ticket = *parcel.ticket;
  const Hash& manifest = parcel.manifest.hash();
  spdlog::warn("ticket {}: cannot accept {}: {}", ticket.id, ticket.unit.describe(), fault.reason);
  OfferReply reply = signer.refuse(ticket, manifest, fault);
  const auto* refusal = std::get_if<Signed<Refusal>>(&reply);
  if (refusal == nullptr) return reply;

  const TicketHistory history = records.history(ticket.id);
  const bool spends_ticket = fault.code == FaultCode::invalid && ticket.origin == signer.server;
  if ((parcel.receipt || spends_ticket) && history.verdict_for(manifest) == nullptr) {
    records.append(parcel.manifest.envelope());
    records.append(
        signer.judge(ticket.id, manifest, history, Outcome::invalid, fault.reason).envelope());
  }
  // A forward is never refused: the verdict undoes its credit, and the collector may let go.
  if (parcel.receipt) return *parcel.receipt;
  // Only the first, or a host could fill the journal by signing ever more manifests.
  if (history.refusals.empty()) records.append(refusal->envelope());
  return reply;
}

/// A host has brought it, and the key that signed it may since have been stolen.
bool could_be_true(const Receipt& receipt, const Parcel& parcel) {
  const Credit most = credit_for(*parcel.ticket, parcel.manifest->steps, 0s);
  return receipt.steps == most.steps && receipt.points >= 0 && receipt.points <= most.points &&
         receipt.accepted_at >= parcel.ticket->issued_at;
}

std::optional<OfferReply> answer_without_files(ResultRecords& records, const RecordSigner& signer,
                                               const Parcel& parcel) {
  const TicketId& id = parcel.ticket->id;
  const TicketHistory history = records.history(id);
  // Only a server that has signed a receipt can hold a result.
  const auto held =
      history.receipt_by(signer.server) != nullptr ? records.held_manifest(id) : std::nullopt;
  const Ruling ruling = rule_on(parcel, history, held, signer.server, signer.now);
  if (std::holds_alternative<TakeFiles>(ruling)) return std::nullopt;
  records.note_repeated_answer();
  if (const auto* receipt = std::get_if<Signed<Receipt>>(&ruling)) return *receipt;
  if (const auto* refusal = std::get_if<Signed<Refusal>>(&ruling)) return *refusal;
  return decline(records, signer, parcel, std::get<Fault>(ruling));
}

}  // namespace

std::optional<OfferReply> consider_offer(ResultRecords& records, const RecordSigner& signer,
                                         const Parcel& parcel) {
  const Ticket& ticket = *parcel.ticket;
  // A retired key may have been stolen, so it vouches only for tickets on record.
  if (!parcel.receipt && signer.directory->find_active(parcel.ticket.signer()) == nullptr) {
    const auto on_record = records.history(ticket.id).ticket;
    if (!on_record || on_record->hash != parcel.ticket.hash()) {
      return signer.turn_away(
          parcel.offer(),
          {.code = records.may_be_behind_peers() ? FaultCode::cannot_judge : FaultCode::bad_ticket,
           .reason = "the ticket is signed by a retired key, and is not on record"});
    }
  }
  // The origin may have died before its ticket reached anyone but the host.
  if (records.append(parcel.ticket.envelope()) && ticket.origin == signer.server)
    records.note_returned(ticket);
  if (parcel.receipt) {
    // A collector that gets its receipt back from us needs the manifest to find the files.
    records.append(parcel.manifest.envelope());
    records.append(parcel.receipt->envelope());
  }
  if (auto answer = answer_without_files(records, signer, parcel)) {
    if (records.held_manifest(ticket.id) != parcel.manifest.hash()) return answer;
    if (parcel.earlier_receipt && could_be_true(**parcel.earlier_receipt, parcel))
      records.append(parcel.earlier_receipt->envelope());
    return records.misses_any(parcel.manifest->files) ? std::nullopt : answer;
  }
  if (parcel.receipt && records.count_forwards_waiting() >= kMaxForwardsWaiting)
    return RetryAfter{.reason = "the server is still checking earlier forwards", .after = 1s};
  return std::nullopt;
}

OfferReply conclude_offer(ResultRecords& records, const RecordSigner& signer, const Parcel& parcel,
                          const std::optional<Fault>& fault) {
  // Another sender may have settled the ticket while these bytes were on their way.
  if (auto answer = answer_without_files(records, signer, parcel)) return *std::move(answer);
  if (fault) return decline(records, signer, parcel, *fault);
  auto receipt = signer.accept(parcel, records.history(parcel.ticket->id));
  records.append(parcel.manifest.envelope());
  records.append(receipt.envelope());
  records.hold(parcel, receipt);
  return receipt;
}

OfferReply answer_sealed(const RecordSigner& signer, const Parcel& parcel,
                         const TicketHistory& history) {
  if (parcel.receipt) return *parcel.receipt;
  const Hash& manifest = parcel.manifest.hash();
  const Ruling ruling =
      rule_on(parcel, history, history.judged_manifest(), signer.server, signer.now);
  if (const auto* refusal = std::get_if<Signed<Refusal>>(&ruling)) return *refusal;
  if (const auto* receipt = history.receipt_for(manifest))
    return Signed<Receipt>::verify(receipt->envelope);
  const auto* fault = std::get_if<Fault>(&ruling);
  return signer.refuse(
      *parcel.ticket, manifest,
      fault != nullptr && history.ticket
          ? *fault
          : Fault{.code = FaultCode::late, .reason = "its ticket has been closed for good"});
}

}  // namespace foldpost
