#include "common/server/maintenance/own_files.hpp"

#include "common/server/intake/result_queue.hpp"
#include "common/server/journal/journal_table.hpp"

namespace foldpost {

OwnFiles::OwnFiles(Database& database, const BlobStore& blobs, std::string server, TicketId ticket)
    : blobs_(blobs), server_(std::move(server)), ticket_(ticket), mark_(blobs.mark()) {
  database.read_blocking([&](Transaction& tx) {
    records_ = read(tx);
    if (records_.manifest) files_ = result_queue::files_to_hold(tx, *records_.manifest);
  });
  are_stored_ = records_.manifest && blobs.has_all(files_);
}

bool OwnFiles::is_outdated(Transaction& tx) const {
  return read(tx) != records_ || (are_stored_ && blobs_.may_have_removed(files_, mark_));
}

OwnFiles::Records OwnFiles::read(Transaction& tx) const {
  Records records{.held = result_queue::held_manifest(tx, ticket_)};
  const TicketHistory history = journal_table::history(tx, ticket_);
  const auto* own = history.receipt_by(server_);
  if (own != nullptr && journal_table::contains(tx, own->record.manifest))
    records.manifest = own->record.manifest;
  return records;
}

}  // namespace foldpost
