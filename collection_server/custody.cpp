#include "collection_server/custody.hpp"

#include <spdlog/spdlog.h>

#include "common/server/intake/record_signer.hpp"
#include "common/server/intake/result_queue.hpp"
#include "common/server/journal/returned_tickets.hpp"
#include "common/server/maintenance/own_files.hpp"
#include "common/server/store/file_owners.hpp"

namespace foldpost {
namespace {

struct Batch {
  std::int64_t looked_at = 0;
  std::int64_t expired = 0;
  std::vector<FileRef> files;
};

Batch expire_some(Transaction& tx, const std::string& origin, Time now, Duration retention) {
  Batch batch;
  for (const auto& [id, manifest] : result_queue::settled_before(tx, origin, now - retention)) {
    ++batch.looked_at;
    if (journal_table::history(tx, id).verdict_for(manifest) == nullptr) {
      result_queue::queue_again(tx, id);
      continue;
    }
    const auto files = journal_table::get(tx, manifest).peek<Manifest>().files;
    result_queue::release(tx, id, files, now);
    batch.files.append_range(files);
    ++batch.expired;
  }
  return batch;
}

}  // namespace

void Custody::end_retention(const std::string& origin, const std::stop_token& stop) {
  std::int64_t expired = 0;
  while (!stop.stop_requested() && parts_.peers.contact(origin).caught_up_with_us) {
    const auto now = parts_.peers.time_at(origin);
    if (!now) break;
    const Batch batch = parts_.database.transact_blocking(
        [&](Transaction& tx) { return expire_some(tx, origin, *now, retention_); });
    if (batch.looked_at == 0) break;
    file_owners::remove_unowned(parts_.database, parts_.blobs, batch.files);
    expired += batch.expired;
  }
  if (expired > 0) spdlog::info("removed {} of {}", count_of(expired, "forwarded result"), origin);
}

void Custody::clean_up(const std::stop_token& stop) {
  for (const ServerEntry& peer : parts_.self.active_peers()) {
    if (peer.role == Role::work) end_retention(peer.name, stop);
  }
}

void Custody::add_status(Transaction& tx, ServerStatus& status) {
  status.held = result_queue::count_waiting(tx);
}

void Custody::recover(const Ticket& ticket) {
  const std::string& name = parts_.self.name;
  const OwnFiles files(parts_.database, parts_.blobs, name, ticket.id);
  parts_.database.transact_blocking([&](Transaction& tx) {
    if (files.is_outdated(tx)) {
      returned_tickets::put_off(tx, ticket.unit, parts_.peers.time_for(name) + 1s);
      return;
    }
    returned_tickets::remove(tx, ticket.id);
    const TicketHistory history = journal_table::history(tx, ticket.id);
    const auto* own = history.receipt_by(name);
    if (own == nullptr || result_queue::held_manifest(tx, ticket.id)) return;
    if (files.are_stored()) {
      result_queue::add_again(tx, history, name);
    } else if (!history.judged_manifest() && !history.lost_by(name)) {
      const auto signer = RecordSigner::of(parts_.self, parts_.peers.time_for(ticket.origin));
      parts_.journal.append(tx, signer.admit_loss(own->record).envelope());
    }
  });
}

}  // namespace foldpost
