#include "common/server/intake/registrar.hpp"

#include <spdlog/spdlog.h>

#include "common/server/intake/result_queue.hpp"
#include "common/server/journal/returned_tickets.hpp"

namespace foldpost {
namespace {

/// So that a host's result never waits for its verdict behind a collector's whole backlog.
constexpr std::int64_t kMaxForwardsWaiting = 200;

}  // namespace

Clerk Registrar::clerk(const std::string& origin) const {
  return {.server = parts_.server,
          .key = parts_.key,
          .directory = parts_.directory.current(),
          .now = parts_.peers.time_for(origin)};
}

Task<std::optional<OfferReply>> Registrar::consider(Parcel parcel) {
  // The usual offer has nothing to write, and is ruled on again when its files are in.
  const auto is_usual = [&](Transaction& tx) {
    const TicketId& id = parcel.ticket->id;
    return std::holds_alternative<TakeFiles>(
        rule_on(parcel, Journal::history(tx, id), result_queue::held_manifest(tx, id),
                parts_.server, clerk(parcel.ticket->origin).now));
  };
  bool is_on_record = false;
  if (!parcel.receipt) is_on_record = co_await parts_.database.glance(is_usual);
  if (!is_on_record) {
    auto answer = co_await parts_.database.transact(
        [&](Transaction& tx) { return register_offer(tx, parcel); });
    if (answer) co_return answer;
  }
  co_return parts_.send_elsewhere(parcel);
}

Task<OfferReply> Registrar::conclude(Parcel parcel, std::optional<Fault> fault,
                                     BlobStore::Mark mark) {
  const Clerk signer = clerk(parcel.ticket->origin);
  co_return co_await parts_.database.transact([&](Transaction& tx) -> OfferReply {
    // Another sender may have settled the ticket while these bytes were on their way.
    if (auto answer = answer_without_files(tx, parcel, signer)) return *std::move(answer);
    if (fault)
      return carry_out(tx, signer.decline(parcel, Journal::history(tx, parcel.ticket->id), *fault));
    if (parts_.blobs.may_have_removed(parcel.manifest->files, mark)) {
      return RetryAfter{.reason = "clean-up took a file that this result shares", .after = 1s};
    }
    return accept(tx, parcel, signer);
  });
}

std::optional<OfferReply> Registrar::register_offer(Transaction& tx, const Parcel& parcel) {
  const Ticket& ticket = *parcel.ticket;
  const Clerk signer = clerk(ticket.origin);
  // A retired key may have been stolen, so it vouches only for tickets on record.
  if (!parcel.receipt && signer.directory->find_active(parcel.ticket.signer()) == nullptr &&
      !Journal::contains(tx, parcel.ticket.hash())) {
    const bool may_yet_come = std::ranges::any_of(signer.directory->servers, [&](const auto& peer) {
      return peer.name != parts_.server && !peer.retired() &&
             !parts_.peers.is_followed_to_end(peer.name);
    });
    return signer.turn_away(
        parcel.offer(), {.code = may_yet_come ? FaultCode::cannot_judge : FaultCode::bad_ticket,
                         .reason = "the ticket is signed by a retired key, and is not on record"});
  }
  // The origin may have died before its ticket reached anyone but the host.
  if (parts_.journal.append(tx, parcel.ticket.envelope()) && ticket.origin == parts_.server) {
    returned_tickets::add(tx, ticket, signer.now);
  }
  if (parcel.receipt) {
    // A collector that gets its receipt back from us needs the manifest to find the files.
    parts_.journal.append(tx, parcel.manifest.envelope());
    parts_.journal.append(tx, parcel.receipt->envelope());
  }
  if (auto answer = answer_without_files(tx, parcel, signer)) return answer;
  if (parcel.receipt &&
      result_queue::count_forwards_waiting(tx, parts_.server) >= kMaxForwardsWaiting) {
    return RetryAfter{.reason = "the server is still checking earlier forwards", .after = 1s};
  }
  return std::nullopt;
}

std::optional<OfferReply> Registrar::answer_without_files(Transaction& tx, const Parcel& parcel,
                                                          const Clerk& clerk) {
  const TicketId& id = parcel.ticket->id;
  return clerk
      .answer_without_files(parcel, Journal::history(tx, id), result_queue::held_manifest(tx, id))
      .transform([&](Decision decision) {
        // The first answer's commit may have been cut off before a standby had it. Only a
        // transaction that writes waits for the standby.
        if (!std::holds_alternative<RetryAfter>(decision.reply))
          tx.execute("UPDATE identity SET only_row = true");
        return carry_out(tx, std::move(decision));
      });
}

OfferReply Registrar::accept(Transaction& tx, const Parcel& parcel, const Clerk& clerk) {
  auto receipt = std::get<Signed<Receipt>>(
      carry_out(tx, clerk.accept(parcel, Journal::history(tx, parcel.ticket->id))));
  result_queue::add(tx, parcel, receipt, clerk.now);
  tx.after_commit([this, parcel, receipt] {
    parts_.journal.grew().raise();
    spdlog::info("ticket {}: accepted {} from {}, for {}", receipt->ticket,
                 parcel.ticket->unit.describe(),
                 parcel.receipt ? (*parcel.receipt)->server : parcel.ticket->name,
                 count_of(receipt->points, "point"));
  });
  return receipt;
}

OfferReply Registrar::carry_out(Transaction& tx, Decision decision) {
  for (const Envelope& record : decision.records) parts_.journal.append(tx, record);
  return std::move(decision.reply);
}

}  // namespace foldpost
