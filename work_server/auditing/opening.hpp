#pragma once

// Whether a result that has passed its checks is audited.

#include "common/server/store/blob_store.hpp"
#include "work_server/auditing/audit_tables.hpp"

namespace foldpost {

/// Empty if the result has none. Throws BadInput for one that does not fit it. Blocks.
std::optional<Chain> read_chain(const BlobStore& blobs, const Ticket& ticket,
                                const Manifest& manifest);

struct PassedResult {
  const Ticket& ticket;
  const Manifest& manifest;
  std::optional<Chain> chain;
  /// As in Checked.
  std::optional<double> spread;
  /// From its ticket's issue to its first receipt.
  Duration took{};
};

/// For its verdict.
struct FirstLook {
  std::optional<Verified> verified;
  std::optional<Hash> wanted_state;
};

/// Holds it against other donors' results, draws its lot, and opens any audit. Its files and its
/// starting state must be stored.
FirstLook consider_audit(Transaction& tx, const PassedResult& result, Time now);

/// Audits all of an earlier result, if it can be. Its files must be stored.
void open_review(Transaction& tx, const PassedResult& result, Time now);
/// What an audit keeps in the store.
std::vector<FileRef> files_to_audit(const Ticket& ticket, const Manifest& manifest);

}  // namespace foldpost
