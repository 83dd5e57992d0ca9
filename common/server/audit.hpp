#pragma once

#include "common/server/node.hpp"

namespace foldpost {

/// Checks every signature in the journal, the ledger and the stats against the records, and every
/// receipt of this server against the files that it promises.
void audit_records(Transaction& tx, Node& node, AuditReport& report);

/// Reads the whole file. `owner` names what it belongs to.
void audit_file(Transaction& tx, const BlobStore& blobs, const FileRef& file,
                const std::string& owner, AuditReport& report);

}  // namespace foldpost
