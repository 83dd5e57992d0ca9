#pragma once

#include "common/server/store/blob_store.hpp"
#include "work_server/auditing/rules.hpp"

namespace foldpost {

// Both read the store, and throw if a file is missing or damaged.

/// What the audited result says of the steps that `plan` replays.
audit_rules::Answer answer_of_host(const BlobStore& blobs, const Manifest& result,
                                   const audit_rules::AuditPlan& plan);
audit_rules::Answer answer_of_replay(const BlobStore& blobs, const Manifest& replay);

}  // namespace foldpost
