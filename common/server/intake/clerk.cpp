#include "common/server/intake/clerk.hpp"

#include <spdlog/spdlog.h>

namespace foldpost {
namespace {

bool may_refuse(const Clerk& clerk, const std::string& origin, const Fault& fault) {
  return fault.code != FaultCode::cannot_judge && clerk.directory->may_refuse(clerk.server, origin);
}

RetryAfter retry_because(const Clerk& clerk, const Fault& fault) {
  return {.reason = fmt::format("{} cannot accept it: {}", clerk.server, fault.reason),
          .only_this_result = true};
}

Signed<Refusal> refusal(const Clerk& clerk, const TicketId& ticket, const Hash& manifest,
                        const Fault& fault) {
  return Signed<Refusal>::sign({.ticket = ticket,
                                .manifest = manifest,
                                .server = clerk.server,
                                .refused_at = clerk.now,
                                .code = std::string(name_of(fault.code)),
                                .reason = fault.reason},
                               clerk.key);
}

}  // namespace

OfferReply Clerk::turn_away(const Offer& offer, const Fault& fault) const {
  const auto claimed = offer.ticket.peek<Ticket>();
  spdlog::warn("ticket {}: turned an offer away: {}", claimed.id, fault.reason);
  if (offer.receipt || !may_refuse(*this, claimed.origin, fault))
    return retry_because(*this, fault);
  return refusal(*this, claimed.id, offer.manifest.hash(), fault);
}

std::optional<Decision> Clerk::answer_without_files(const Parcel& parcel,
                                                    const TicketHistory& history,
                                                    const std::optional<Hash>& held) const {
  const Ruling ruling = rule_on(parcel, history, held, server, now);
  if (const auto* fault = std::get_if<Fault>(&ruling)) return decline(parcel, history, *fault);
  if (const auto* receipt = std::get_if<Signed<Receipt>>(&ruling))
    return Decision{.reply = *receipt};
  if (const auto* refused = std::get_if<Signed<Refusal>>(&ruling))
    return Decision{.reply = *refused};
  return std::nullopt;
}

Decision Clerk::accept(const Parcel& parcel, const TicketHistory& history) const {
  // A server that has lost a result's files may have got its own receipt back from its peers.
  const auto* own = history.receipt_by(server);
  const auto receipt = own != nullptr && own->record.manifest == parcel.manifest.hash()
                           ? Signed<Receipt>::verify(own->envelope)
                           : Signed<Receipt>::sign(receipt_for(parcel, history, server, now), key);
  return {.reply = receipt, .records = {parcel.manifest.envelope(), receipt.envelope()}};
}

Decision Clerk::decline(const Parcel& parcel, const TicketHistory& history,
                        const Fault& fault) const {
  const Ticket& ticket = *parcel.ticket;
  const Hash& manifest = parcel.manifest.hash();
  spdlog::warn("ticket {}: cannot accept {}: {}", ticket.id, ticket.unit.describe(), fault.reason);
  if (!may_refuse(*this, ticket.origin, fault)) return {.reply = retry_because(*this, fault)};

  std::vector<Envelope> records;
  const bool spends_ticket = fault.code == FaultCode::invalid && ticket.origin == server;
  if ((parcel.receipt || spends_ticket) && history.verdict_for(manifest) == nullptr) {
    records = {parcel.manifest.envelope(),
               judge(ticket.id, manifest, history, Outcome::invalid, fault.reason).envelope()};
  }
  // A forward is never refused: the verdict undoes its credit, and the collector may let go.
  if (parcel.receipt) return {.reply = *parcel.receipt, .records = std::move(records)};
  const auto refused = refusal(*this, ticket.id, manifest, fault);
  // Only the first, or a host could fill the journal by signing ever more manifests.
  if (history.refusals.empty()) records.push_back(refused.envelope());
  return {.reply = refused, .records = std::move(records)};
}

Signed<Verdict> Clerk::judge(const TicketId& ticket, const Hash& manifest,
                             const TicketHistory& history, Outcome outcome,
                             std::optional<std::string> reason) const {
  const auto* earlier = history.verdict_for(manifest);
  return Signed<Verdict>::sign(
      {.ticket = ticket,
       .manifest = manifest,
       .judged_at = earlier != nullptr ? std::max(now, earlier->record.judged_at + 1ms) : now,
       .outcome = outcome,
       .reason = std::move(reason)},
      key);
}

Signed<Loss> Clerk::admit_loss(const Receipt& own) const {
  spdlog::warn("ticket {}: its result's files are lost here; its credit stands", own.ticket);
  return Signed<Loss>::sign(
      {.ticket = own.ticket, .manifest = own.manifest, .server = server, .noticed_at = now}, key);
}

}  // namespace foldpost
