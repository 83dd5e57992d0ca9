#pragma once

// Who may sign what. Each function checks the signature and the signer's right to make the record,
// and throws BadInput if either fails.

#include "common/records/directory.hpp"
#include "common/records/records.hpp"

namespace foldpost {

Signed<Ticket> trusted_ticket(const Envelope& record, const Directory& directory,
                              const SignatureCache& known = {});
Signed<Manifest> trusted_manifest(const Envelope& record, const Ticket& ticket);
Signed<Receipt> trusted_receipt(const Envelope& record, const Ticket& ticket,
                                const Directory& directory);
/// Whether its server may refuse is asked only when it is acted on, since that changes with time.
Signed<Refusal> trusted_refusal(const Envelope& record, const Ticket& ticket,
                                const Directory& directory);
Signed<Verdict> trusted_verdict(const Envelope& record, const Ticket& ticket,
                                const Directory& directory);

/// Checks a record of any type. `ticket` is the one that it is about, or null if that is unknown.
/// For a type that this release does not know, only the signature is checked.
void check_record(const Envelope& record, const Ticket* ticket, const Directory& directory);

}  // namespace foldpost
