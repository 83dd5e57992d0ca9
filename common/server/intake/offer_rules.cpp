#include "common/server/intake/offer_rules.hpp"

#include <set>

#include "common/protocol/project.hpp"
#include "common/records/names.hpp"
#include "common/records/points.hpp"
#include "common/records/trust.hpp"
#include "common/science/sanity.hpp"

namespace foldpost {
namespace {

constexpr Duration kMaxClockSkew = 5min;

void check_manifest(const Parcel& parcel) {
  const Ticket& ticket = *parcel.ticket;
  const Manifest& manifest = *parcel.manifest;
  require_between("the manifest's steps", manifest.steps, 0,
                  manifest.failure ? 0 : ticket.unit.steps);
  require_between("the number of files", manifest.files.size(), 0, kMaxResultFiles);
  const bool counts = steps_count(ticket.unit, manifest.steps);
  const std::int64_t max_bytes = counts ? ticket.limits.max_bytes : kMaxLogBytes;
  std::set<std::string_view> names;
  for (const FileRef& file : manifest.files) {
    check_identifier("a file's name", file.name);
    if (!names.insert(file.name).second) throw BadInput("the file '{}' is listed twice", file.name);
    require_between(fmt::format("the size of '{}'", file.name), file.size, 0, max_bytes);
  }
  require_between("the size of the result", total_size(manifest.files), 0, max_bytes);
  if (!counts) return;
  if (!manifest.energies) throw BadInput("the manifest has no energies");
  require_file(manifest.files, file_name::kFrames);
  require_between("the size of the state", require_file(manifest.files, file_name::kState).size, 1,
                  ticket.limits.max_state_bytes);
}

Time first_acceptance(const Parcel& parcel, const TicketHistory& history, Time now) {
  const auto* earlier = history.receipt_for(parcel.manifest.hash());
  Time first = earlier != nullptr ? std::min(earlier->record.accepted_at, now) : now;
  // Its server may have lost it before any other had it.
  if (parcel.earlier_receipt) first = std::min(first, (*parcel.earlier_receipt)->accepted_at);
  return first;
}

/// What stands for a result that has its verdict.
Ruling repeat_outcome(const Parcel& parcel, const TicketHistory& history, const Verdict& verdict) {
  if (parcel.receipt) {
    // If the origin now loses its disk, its own receipt tells it to fetch the result again.
    const auto* own = history.receipt_by(parcel.ticket->origin);
    return own != nullptr && own->record.manifest == verdict.manifest
               ? Signed<Receipt>::verify(own->envelope)
               : *parcel.receipt;
  }
  for (const auto& refusal : history.refusals) {
    if (refusal->manifest == verdict.manifest && verdict.outcome == Outcome::invalid) {
      return Signed<Refusal>::verify(refusal.envelope);
    }
  }
  if (const auto* receipt = history.receipt_for(verdict.manifest)) {
    return Signed<Receipt>::verify(receipt->envelope);
  }
  return Fault{.code = FaultCode::invalid,
               .reason = verdict.reason.value_or("it was judged invalid")};
}

}  // namespace

std::expected<Parcel, Fault> authenticate(const Offer& offer, const PublicKey& sender,
                                          const std::string& server, const Directory& directory,
                                          const SignatureCache& known) {
  FaultCode blame = FaultCode::bad_ticket;
  try {
    auto ticket = trusted_ticket(offer.ticket, directory, known);
    blame = FaultCode::cannot_judge;
    if (ticket->origin != server && !directory.find(ticket->origin)->is_collected_by(server)) {
      throw BadInput("{} does not collect for {}", server, ticket->origin);
    }
    std::optional<Signed<Receipt>> receipt;
    if (offer.receipt) {
      receipt = trusted_receipt(*offer.receipt, *ticket, directory);
      const ServerEntry* forwarder = directory.find_active(sender);
      if (forwarder == nullptr || forwarder->name != (*receipt)->server ||
          ticket->origin != server || (*receipt)->manifest != offer.manifest.hash()) {
        throw BadInput(
            "a result is forwarded only to its origin, by the server that signed its receipt");
      }
    }
    const auto earlier = offer.earlier_receipt.transform(
        [&](const Envelope& record) { return trusted_receipt(record, *ticket, directory); });
    if (earlier && (*earlier)->manifest != offer.manifest.hash())
      throw BadInput("the earlier receipt is for another result");
    blame = FaultCode::wrong_host;
    if (!receipt && sender != ticket->host) throw BadInput("the ticket was issued to another host");
    blame = FaultCode::invalid;
    require_between("the manifest's size", std::ssize(offer.manifest.payload), 0,
                    kMaxManifestBytes);
    auto manifest = trusted_manifest(offer.manifest, *ticket);
    return Parcel{.ticket = std::move(ticket),
                  .manifest = std::move(manifest),
                  .receipt = std::move(receipt),
                  .earlier_receipt = earlier,
                  .can_send_part = offer.can_send_part.value_or(false)};
  } catch (const BadInput& fault) {
    return std::unexpected(Fault{.code = blame, .reason = fault.what()});
  }
}

Ruling rule_on(const Parcel& parcel, const TicketHistory& history, const std::optional<Hash>& held,
               const std::string& server, Time now) {
  const Ticket& ticket = *parcel.ticket;
  const Hash& manifest = parcel.manifest.hash();
  if (!history.ticket || history.ticket->hash != parcel.ticket.hash()) {
    return Fault{.code = FaultCode::bad_ticket,
                 .reason = "the ticket differs from the issued-unit record"};
  }
  if (const auto* verdict = history.verdict_for(manifest)) {
    // A restored origin may have the verdict back before the files.
    const bool missed =
        ticket.origin == server && !held && verdict->record.outcome == Outcome::used;
    if (!missed) return repeat_outcome(parcel, history, verdict->record);
  }
  if (const auto* receipt = history.receipt_by(server); receipt != nullptr && held == manifest) {
    return Signed<Receipt>::verify(receipt->envelope);
  }
  if (held || history.judged_manifest().value_or(manifest) != manifest) {
    return Fault{.code = FaultCode::second_manifest,
                 .reason = "this ticket already has another manifest, and only the first counts"};
  }
  try {
    check_manifest(parcel);
  } catch (const BadInput& fault) {
    return Fault{.code = FaultCode::invalid, .reason = fault.what()};
  }
  if (ticket.origin != server && now < ticket.issued_at - kMaxClockSkew) {
    return Fault{
        .code = FaultCode::cannot_judge,
        .reason = fmt::format("the clock of {} is behind that of {}", server, ticket.origin)};
  }
  const Time deadline = ticket.issued_at + ticket.deadline;
  // A forward has passed this test on its collector, which may have known of an earlier receipt.
  if (!parcel.receipt && first_acceptance(parcel, history, now) > deadline) {
    return Fault{.code = FaultCode::late,
                 .reason = fmt::format("its deadline passed at {}", describe(deadline))};
  }
  return TakeFiles{};
}

std::optional<Fault> inspect_state(const Parcel& parcel, const os::ReadableFile& state,
                                   const fs::path& scratch) try {
  const Ticket& ticket = *parcel.ticket;
  check_state(StateReader(state, ticket.limits.atoms, scratch),
              ticket.unit.first_step + parcel.manifest->steps, ticket.limits);
  return std::nullopt;
} catch (const BadInput& fault) {
  return Fault{.code = FaultCode::invalid, .reason = fault.what()};
}

Receipt receipt_for(const Parcel& parcel, const TicketHistory& history, const std::string& server,
                    Time now) {
  const Credit credit =
      credit_for(*parcel.ticket, parcel.manifest->steps,
                 first_acceptance(parcel, history, now) - parcel.ticket->issued_at);
  return {.ticket = parcel.ticket->id,
          .manifest = parcel.manifest.hash(),
          .server = server,
          .accepted_at = now,
          .steps = credit.steps,
          .points = credit.points,
          .no_bonus = parcel.manifest->failure ? "the unit failed" : credit.no_bonus};
}

}  // namespace foldpost
