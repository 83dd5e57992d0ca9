#include "collection_server/custody.hpp"

#include <spdlog/spdlog.h>

#include "collection_server/second_copies.hpp"
#include "common/delivery/second_copy.hpp"
#include "common/server/intake/record_signer.hpp"
#include "common/server/intake/result_queue.hpp"
#include "common/server/journal/returned_tickets.hpp"
#include "common/server/maintenance/own_files.hpp"
#include "common/server/store/file_owners.hpp"

namespace foldpost {
namespace {

/// The sum takes a pass over all the copies.
constexpr Duration kCountBytesKeptEvery = 1min;

}  // namespace

std::int64_t Custody::remove(const std::string& origin, Choose choose) {
  std::vector<FileRef> files;
  std::int64_t chosen = 0;
  parts_.database.transact_blocking([&](Transaction& tx) {
    for (const TicketId& id : choose(tx, origin)) {
      ++chosen;
      const auto manifest = result_queue::held_manifest(tx, id);
      if (!manifest) continue;
      const auto its = result_queue::files_to_hold(tx, *manifest);
      result_queue::release(tx, id, its, parts_.peers.time_for(origin));
      files.append_range(its);
    }
  });
  file_owners::remove_unowned(parts_.database, parts_.blobs, files);
  room_.add_kept(-total_size(files));
  return chosen;
}

void Custody::remove_copies_of(const std::string& origin, const std::stop_token& stop) {
  const auto may_go_on = [&] {
    return !stop.stop_requested() && parts_.peers.contact(origin).caught_up_with_us;
  };
  const auto has_spare = [&](Transaction& tx) { return second_copies::has_spare(tx, origin); };
  std::int64_t spare = 0;
  while (may_go_on() && parts_.database.query_blocking(has_spare))
    spare += remove(origin, second_copies::take_spare);
  if (spare > 0) {
    counted_at_.reset();
    spdlog::info("removed {} of {}", count_of(spare, "spare result"), origin);
  }

  while (may_go_on() && sealed_.tend_one(origin, stop)) counted_at_.reset();
  while (may_go_on() && room_.is_short() && sealed_.evict_one(origin, stop))
    spdlog::warn("room is short, so some old results of {} will have one copy until there is more",
                 origin);
  std::int64_t evicted = 0;
  for (std::int64_t some = 1; some > 0 && may_go_on() && room_.is_short(); evicted += some)
    some = remove(origin, second_copies::evict_some);
  if (evicted > 0) {
    spdlog::warn("room is short, so {} of {} will have one copy until there is more",
                 count_of(evicted, "result"), origin);
  }
}

void Custody::clean_up(const std::stop_token& stop) {
  if (const Instant now = parts_.clock.steady();
      !counted_at_ || now - *counted_at_ > kCountBytesKeptEvery) {
    room_.set_kept(parts_.database.read_blocking(second_copies::bytes_kept));
    counted_at_ = now;
  }
  for (const ServerEntry& peer : parts_.self.active_peers()) {
    if (peer.role == Role::work) remove_copies_of(peer.name, stop);
  }
}

void Custody::add_status(Transaction& tx, ServerStatus& status) {
  status.held = result_queue::count_waiting(tx);
  status.second_copies = second_copies::count_kept(tx);
  SingleCopies single = second_copies::count_wanted(tx);
  const auto unforwarded = result_queue::backlog(tx, *parts_.self.directory.current());
  single.results += unforwarded.results;
  if (!single.since || (unforwarded.since && unforwarded.since < single.since))
    single.since = unforwarded.since;
  status.one_copy = single;
}

bool Custody::has_read_to(Transaction& tx, std::int64_t position) {
  return tx.value<bool>("SELECT position >= $1 FROM copy_progress", position);
}

void Custody::prune(Transaction& tx, const seals::Listed& listed, const Segment& local,
                    const Segment& sealed) {
  const bool has_missed_some =
      local.size() < sealed.size() &&
      std::ranges::contains(collectors_of(*parts_.self.directory.current(), listed.seal.origin),
                            parts_.self.name);
  if (second_copies::seal(tx, ids_of(local)) || has_missed_some) sealed_copies::want(tx, listed);
}

void Custody::recover(const TicketId& id) {
  const auto record = parts_.database.query_blocking(
      [&](Transaction& tx) { return journal_table::ticket(tx, id); });
  if (!record) {
    // It has been sealed.
    parts_.database.transact_blocking([&](Transaction& tx) { returned_tickets::remove(tx, id); });
    return;
  }
  const auto ticket = record->peek<Ticket>();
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
    if (own == nullptr || history.judged_manifest() || result_queue::held_manifest(tx, ticket.id))
      return;
    const auto* standing = history.standing_receipt(name, own->record.manifest);
    if (standing == nullptr) return;
    if (files.are_stored()) {
      result_queue::add_again(tx, ticket, Signed<Receipt>::verify(standing->envelope));
    } else {
      const auto signer = RecordSigner::of(parts_.self, parts_.peers.time_for(ticket.origin));
      parts_.journal.append(tx, signer.admit_loss(standing->record).envelope());
    }
  });
}

}  // namespace foldpost
