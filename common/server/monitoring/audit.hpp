#pragma once

#include "common/protocol/staff_messages.hpp"
#include "common/records/ledger.hpp"
#include "common/server/database/database.hpp"
#include "common/server/history/segments.hpp"
#include "common/server/peers/identity.hpp"
#include "common/server/store/blob_store.hpp"

namespace foldpost {

struct Auditor {
  const Identity& self;
  Database& database;
  const BlobStore& blobs;
  Segments& segments;

  /// Checks every signature in the journal and in the segments kept here, the ledger and the stats
  /// against the records, and every receipt of this server against the files that it promises.
  void audit_records(Transaction& tx, AuditReport& report) const;

 private:
  void audit_segment(Transaction& tx, const Seal& seal, AuditReport& report) const;
  void audit_record(Transaction& tx, const Envelope& record, AuditReport& report) const;
  void audit_own_receipt(Transaction& tx, const TicketHistory& history, const Receipt& receipt,
                         AuditReport& report) const;
};

/// Reads the whole file. `owner` names what it belongs to.
void audit_file(Transaction& tx, const BlobStore& blobs, const FileRef& file,
                const std::string& owner, AuditReport& report);

}  // namespace foldpost
