#include "common/records/trust.hpp"

#include "common/records/donor_flags.hpp"
#include "common/records/project_note.hpp"
#include "common/records/seal.hpp"
#include "common/records/teams.hpp"

namespace foldpost {
namespace {

template <class T>
void require_signer(const Signed<T>& record, std::string_view server, const Directory& directory) {
  if (!directory.ever_had(server, record.signer())) {
    throw BadInput("the {} is not signed by a key that version {} of the directory lists for {}",
                   T::kRecord, directory.version, printable(server, 80));
  }
}

template <class T>
Signed<T> verify_about(const Envelope& envelope, const Ticket& ticket) {
  auto record = Signed<T>::verify(envelope);
  if (record->ticket != ticket.id) throw BadInput("the {} is for another ticket", T::kRecord);
  return record;
}

}  // namespace

Signed<Ticket> trusted_ticket(const Envelope& record, const Directory& directory,
                              const SignatureCache& known) {
  auto ticket = Signed<Ticket>::verify(record, known);
  require_signer(ticket, ticket->origin, directory);
  if (ticket->unit.frame_steps < 1 || ticket->unit.steps < 1 ||
      ticket->unit.steps > ticket->credit.full_steps) {
    throw BadInput("the ticket's numbers of steps make no sense");
  }
  return ticket;
}

Signed<Manifest> trusted_manifest(const Envelope& record, const Ticket& ticket) {
  auto manifest = verify_about<Manifest>(record, ticket);
  if (manifest.signer() != ticket.host) {
    throw BadInput("the manifest is not signed by the host that the ticket was issued to");
  }
  return manifest;
}

Signed<Receipt> trusted_receipt(const Envelope& record, const Ticket& ticket,
                                const Directory& directory) {
  auto receipt = verify_about<Receipt>(record, ticket);
  require_signer(receipt, receipt->server, directory);
  return receipt;
}

Signed<Refusal> trusted_refusal(const Envelope& record, const Ticket& ticket,
                                const Directory& directory) {
  auto refusal = verify_about<Refusal>(record, ticket);
  require_signer(refusal, refusal->server, directory);
  return refusal;
}

Signed<Verdict> trusted_verdict(const Envelope& record, const Ticket& ticket,
                                const Directory& directory) {
  auto verdict = verify_about<Verdict>(record, ticket);
  require_signer(verdict, ticket.origin, directory);
  return verdict;
}

void check_record(const Envelope& record, const Ticket* ticket, const Directory& directory) {
  const auto its_ticket = [&]() -> const Ticket& {
    if (ticket == nullptr) throw BadInput("the record came without its ticket");
    return *ticket;
  };
  if (record.holds<Ticket>()) {
    trusted_ticket(record, directory);
  } else if (record.holds<Manifest>()) {
    trusted_manifest(record, its_ticket());
  } else if (record.holds<Receipt>()) {
    trusted_receipt(record, its_ticket(), directory);
  } else if (record.holds<Refusal>()) {
    trusted_refusal(record, its_ticket(), directory);
  } else if (record.holds<Verdict>()) {
    trusted_verdict(record, its_ticket(), directory);
  } else if (record.holds<Loss>()) {
    const auto loss = verify_about<Loss>(record, its_ticket());
    require_signer(loss, loss->server, directory);
  } else if (record.holds<Team>()) {
    const auto team = Signed<Team>::verify(record);
    require_signer(team, team->server, directory);
    Signed<TeamChange>::verify(team->change);
  } else if (record.holds<ProjectNote>()) {
    const auto note = Signed<ProjectNote>::verify(record);
    require_signer(note, note->origin, directory);
  } else if (record.holds<ChangeHeading>()) {
    const auto heading = Signed<ChangeHeading>::verify(record);
    require_signer(heading, heading->origin, directory);
  } else if (record.holds<Seal>()) {
    const auto seal = Signed<Seal>::verify(record);
    require_signer(seal, seal->origin, directory);
  } else if (!record.signature_holds()) {
    throw BadInput("the record does not match its signature");
  } else if (const auto change = FlagChange::of(record);
             change && change->needs_staff && !directory.ever_spoke_for_staff(record.signer)) {
    throw BadInput("only staff may cancel credit, or hide or erase another donor's name");
  }
}

}  // namespace foldpost
