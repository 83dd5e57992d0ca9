#include "collection_server/copier.hpp"

#include <spdlog/spdlog.h>

#include <deque>

#include "collection_server/second_copies.hpp"
#include "common/server/intake/record_signer.hpp"
#include "common/server/intake/result_queue.hpp"

namespace foldpost {
namespace {

constexpr std::size_t kCopiesAtOnce = 8;
constexpr Duration kLookForWantedEvery = 1s;

}  // namespace

struct Copier::Copy {
  Ticket ticket;
  Hash manifest;
  Time accepted_at;
  std::vector<FileRef> files;
  /// Those that have signed for it, its origin first.
  std::vector<std::string> holders;
  /// As one that was forwarded is.
  bool was_held = false;
  bool is_stored = false;
};

std::vector<Copier::Copy> Copier::read_wanted(Transaction& tx, const std::string& origin) const {
  std::vector<Copy> copies;
  const auto wanted = second_copies::wanted(tx, origin, parts.clock.now());
  if (wanted.empty()) return copies;
  for (const auto& [id, history] : journal_table::histories(tx, wanted)) {
    const auto* taken = history.receipt_by(origin);
    if (taken == nullptr || !history.ticket)
      throw Error("the journal has lost a record of ticket {}", id);
    const Receipt& receipt = taken->record;
    Copy& copy = copies.emplace_back(history.ticket->record, receipt.manifest, receipt.accepted_at,
                                     result_queue::files_to_hold(tx, receipt.manifest));
    copy.was_held = history.receipt_by(parts.self.name) != nullptr &&
                    result_queue::held_manifest(tx, id) == copy.manifest;
    copy.holders.push_back(origin);
    for (const auto& other : history.receipts) {
      if (other->server != origin) copy.holders.push_back(other->server);
    }
  }
  return copies;
}

void Copier::fetch(Copy& copy, FileFetcher& fetcher) const try {
  copy.is_stored = copy.was_held || (room.fits(total_size(copy.files)) &&
                                     fetcher.fetch_all(copy.files, copy.holders));
} catch (const std::exception& failure) {
  spdlog::error("ticket {}: cannot keep a second copy: {}", copy.ticket.id, failure.what());
}

void Copier::conclude(Transaction& tx, const Copy& copy, const std::string& origin,
                      BlobStore::Mark mark) const {
  const auto held = result_queue::held_manifest(tx, copy.ticket.id);
  const bool is_held = held == copy.manifest;
  const Time now = parts.peers.time_for(origin);
  // Its host may have given us a second manifest, which must reach the origin for its verdict
  // first.
  const bool has_other = held && !is_held;
  if (!is_held &&
      ((has_other && !parts.journal.history(tx, copy.ticket.id).was_of_no_use(*held)) ||
       copy.was_held || !copy.is_stored || parts.blobs.may_have_removed(copy.files, mark))) {
    const Duration wait = std::clamp<Duration>((now - copy.accepted_at) / 4, 1s, 1h);
    second_copies::put_off(tx, copy.ticket.id, parts.clock.now() + wait);
    return;
  }
  if (!second_copies::keep(tx, copy.ticket.id, total_size(copy.files))) return;
  tx.after_commit([&kept = room, bytes = total_size(copy.files)] { kept.add_kept(bytes); });
  if (is_held) return;
  if (has_other)
    result_queue::release(tx, copy.ticket.id, result_queue::files_to_hold(tx, *held), now);
  const auto receipt = RecordSigner::of(parts.self, now)
                           .accept_copy(copy.manifest, parts.journal.history(tx, copy.ticket.id));
  parts.journal.append(tx, receipt.envelope());
  result_queue::add_again(tx, copy.ticket, receipt);
  result_queue::settle(tx, copy.ticket.id, now);
  tx.after_commit([id = copy.ticket.id] { spdlog::info("ticket {}: took a second copy", id); });
}

void Copier::copy_results_of(const std::stop_token& stop, const std::string& origin) const {
  std::deque<FileFetcher> fetchers;
  while (fetchers.size() < kCopiesAtOnce) fetchers.emplace_back(files, stop);
  while (!stop.stop_requested()) {
    const auto seen = planner.planned().mark();
    try {
      const BlobStore::Mark mark = parts.blobs.mark();
      std::vector<Copy> copies;
      if (planner.is_nearly_done() && parts.peers.contact(origin).reachable)
        copies =
            parts.database.read_blocking([&](Transaction& tx) { return read_wanted(tx, origin); });
      if (copies.empty()) {
        planner.planned().wait(seen, kLookForWantedEvery, stop);
        continue;
      }
      std::atomic<std::size_t> next = 0;
      std::vector<std::jthread> threads;
      for (FileFetcher& fetcher : fetchers | std::views::take(copies.size())) {
        threads.emplace_back([&] {
          for (std::size_t each = next++; each < copies.size(); each = next++)
            fetch(copies[each], fetcher);
        });
      }
      threads.clear();
      parts.database.transact_blocking([&](Transaction& tx) {
        parts.journal.read_ahead(tx, copies | std::views::transform(&Copy::ticket) |
                                         std::views::transform(&Ticket::id) |
                                         std::ranges::to<std::vector>());
        for (const Copy& copy : copies) conclude(tx, copy, origin, mark);
      });
    } catch (const std::exception& failure) {
      spdlog::error("cannot keep second copies for {}: {}", origin, failure.what());
      os::pause_for(kLookForWantedEvery, stop);
    }
  }
}

}  // namespace foldpost
