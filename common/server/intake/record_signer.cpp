#include "common/server/intake/record_signer.hpp"

#include <spdlog/spdlog.h>

namespace foldpost {
namespace {

RetryAfter retry_because(const std::string& server, const Fault& fault) {
  return {.reason = fmt::format("{} cannot accept it: {}", server, fault.reason),
          .only_this_result = true};
}

}  // namespace

OfferReply RecordSigner::refuse(const Ticket& ticket, const Hash& manifest,
                                const Fault& fault) const {
  if (fault.code == FaultCode::cannot_judge || !directory->may_refuse(server, ticket.origin))
    return retry_because(server, fault);
  return Signed<Refusal>::sign({.ticket = ticket.id,
                                .manifest = manifest,
                                .server = server,
                                .refused_at = now,
                                .code = std::string(name_of(fault.code)),
                                .reason = fault.reason},
                               key);
}

OfferReply RecordSigner::turn_away(const Offer& offer, const Fault& fault) const {
  const auto claimed = offer.ticket.peek<Ticket>();
  spdlog::warn("ticket {}: turned an offer away: {}", claimed.id, fault.reason);
  if (offer.receipt) return retry_because(server, fault);
  return refuse(claimed, offer.manifest.hash(), fault);
}

Signed<Receipt> RecordSigner::sign_unless_standing(Receipt receipt,
                                                   const TicketHistory& history) const {
  // A server that has lost a result's files may have got its own receipt back from its peers.
  if (const auto* own = history.standing_receipt(server, receipt.manifest))
    return Signed<Receipt>::verify(own->envelope);
  for (const auto& loss : history.losses) {
    if (loss->server == server)
      receipt.accepted_at = std::max(receipt.accepted_at, loss->noticed_at + 1ms);
  }
  return Signed<Receipt>::sign(receipt, key);
}

Signed<Receipt> RecordSigner::accept(const Parcel& parcel, const TicketHistory& history) const {
  return sign_unless_standing(receipt_for(parcel, history, server, now), history);
}

Signed<Receipt> RecordSigner::accept_copy(const Hash& manifest,
                                          const TicketHistory& history) const {
  const auto* first = history.receipt_for(manifest);
  if (first == nullptr) throw Error("a result with no receipt cannot be copied");
  Receipt copy = first->record;
  copy.server = server;
  // Later than the first, so that it never counts in the ledger.
  copy.accepted_at = std::max(now, copy.accepted_at + 1ms);
  copy.is_copy = true;
  return sign_unless_standing(std::move(copy), history);
}

Signed<Verdict> RecordSigner::judge(const TicketId& ticket, const Hash& manifest,
                                    const TicketHistory& history, Outcome outcome,
                                    std::optional<std::string> reason) const {
  return judge(
      {.ticket = ticket, .manifest = manifest, .outcome = outcome, .reason = std::move(reason)},
      history);
}

Signed<Verdict> RecordSigner::judge(Verdict verdict, const TicketHistory& history) const {
  const auto* earlier = history.verdict_for(verdict.manifest);
  verdict.judged_at = earlier != nullptr ? std::max(now, earlier->record.judged_at + 1ms) : now;
  return Signed<Verdict>::sign(std::move(verdict), key);
}

Signed<Loss> RecordSigner::admit_loss(const Receipt& own) const {
  spdlog::warn("ticket {}: its result's files are lost here; its credit stands", own.ticket);
  return Signed<Loss>::sign({.ticket = own.ticket,
                             .manifest = own.manifest,
                             .server = server,
                             .noticed_at = std::max(now, own.accepted_at)},
                            key);
}

}  // namespace foldpost
