#include "collection_server/forwarder.hpp"

#include <spdlog/spdlog.h>

#include <deque>
#include <ranges>

#include "common/delivery/courier.hpp"
#include "common/delivery/forward_pace.hpp"
#include "common/server/intake/record_signer.hpp"
#include "common/server/intake/result_queue.hpp"

namespace foldpost {
namespace {

constexpr Duration kIdleCheck = 1s;

class Forwarder {
 public:
  Forwarder(const Custody::Parts& parts, os::Event& results_queued, std::string origin,
            std::stop_token stop)
      : parts_(parts),
        results_queued_(results_queued),
        origin_(std::move(origin)),
        stop_(std::move(stop)) {
    while (std::ssize(links_) < ForwardPace::kWidestRound) {
      links_.push_back(parts.self.link_to(origin_, stop_));
    }
  }

  void forward_round() {
    const auto queue_seen = results_queued_.mark();
    const auto origin_seen = parts_.peers.came_back(origin_).mark();
    const auto parcels = parts_.database.query_blocking([&](Transaction& tx) {
      return result_queue::oldest(tx, origin_, parts_.peers.time_for(origin_), pace_.round_size());
    });
    if (parcels.empty()) {
      results_queued_.wait(queue_seen, kIdleCheck, stop_);
      return;
    }
    const auto answers = deliver_all(parcels);
    if (stop_.stop_requested()) return;
    const bool was_failing = pace_.wait().failures() > 0;
    pace_.finish_round(answers, parts_.clock.steady(), random_);
    for (const auto& [parcel, answer] : std::views::zip(parcels, answers)) {
      if (const auto* retry = std::get_if<RetryAfter>(&answer)) {
        if (!was_failing) {
          spdlog::info("ticket {}: holding it for {}: {}", parcel.ticket->id, origin_,
                       retry->reason);
        }
        if (pace_.should_put_off(*retry, parts_.peers.contact(origin_).reachable))
          set_aside(parcel);
      }
    }
    settle(parcels, answers);
    const Duration wait = pace_.wait().remaining(parts_.clock.steady());
    pace_.wait_was_asked_for() ? os::pause_for(wait, stop_)
                               : parts_.peers.came_back(origin_).wait(origin_seen, wait, stop_);
  }

 private:
  Delivery deliver_one(const Parcel& parcel, ServerLink& link) const {
    // In a store on another machine, each opening costs a request.
    std::map<Hash, os::ReadableFile> opened;
    const OpenFile open = [&](const FileRef& file) {
      if (!opened.contains(file.sha256))
        opened.emplace(file.sha256, parts_.blobs.open(file.sha256));
      return opened.at(file.sha256);
    };
    return deliver(parcel, open, link);
  }

  std::vector<Delivery> deliver_all(const std::vector<Parcel>& parcels) {
    std::vector<Delivery> answers(parcels.size());
    std::vector<std::jthread> couriers;
    couriers.reserve(parcels.size());
    for (std::size_t each = 0; each < parcels.size(); ++each) {
      couriers.emplace_back(
          [&, each] { answers[each] = deliver_one(parcels[each], links_[each]); });
    }
    couriers.clear();
    return answers;
  }

  /// Those of the round that the origin has taken.
  void settle(const std::vector<Parcel>& parcels, const std::vector<Delivery>& answers) {
    parts_.database.transact_blocking([&](Transaction& tx) {
      for (const auto& [parcel, answer] : std::views::zip(parcels, answers)) {
        if (std::holds_alternative<RetryAfter>(answer)) continue;
        // If the origin now loses its disk, this is what tells it to fetch the result again.
        parts_.journal.append(tx, std::get<Signed<Receipt>>(answer).envelope(),
                              Journal::Source::peer);
        result_queue::settle(tx, parcel.ticket->id, parts_.peers.time_for(origin_));
        tx.after_commit([this, ticket = parcel.ticket] {
          spdlog::info("ticket {}: forwarded {} to {}", ticket->id, ticket->unit.describe(),
                       origin_);
        });
      }
    });
  }

  [[nodiscard]] bool is_damaged(const Parcel& parcel) const {
    try {
      return std::ranges::any_of(parcel.manifest->files, [&](const FileRef& file) {
        return parts_.blobs.find_damage(file).has_value();
      });
    } catch (const std::exception& failure) {
      spdlog::error("ticket {}: {}", parcel.ticket->id, failure.what());
      return false;  // A file that cannot be read just now may well be whole.
    }
  }

  /// Lets the others go first or, if our copy is past saving, has its host asked for it.
  void set_aside(const Parcel& parcel) {
    const bool damaged = is_damaged(parcel);
    const RecordSigner signer = RecordSigner::of(parts_.self, parts_.peers.time_for(origin_));
    parts_.database.transact_blocking([&](Transaction& tx) {
      // One that its origin has after all may have been removed as spare.
      if (damaged && parcel.receipt && result_queue::settle(tx, parcel.ticket->id, signer.now)) {
        result_queue::drop(tx, parcel);
        parts_.journal.append(tx, signer.admit_loss(**parcel.receipt).envelope());
      } else {
        result_queue::put_off(tx, parcel.ticket->id, signer.now + ForwardPace::kPutOffFor);
      }
    });
  }

  Custody::Parts parts_;
  os::Event& results_queued_;
  std::string origin_;
  std::stop_token stop_;
  std::deque<ServerLink> links_;
  ForwardPace pace_;
  Random random_ = fresh_random();
};

}  // namespace

void forward_results(const Custody::Parts& parts, os::Event& results_queued,
                     const std::stop_token& stop, const std::string& origin) {
  Forwarder forwarder(parts, results_queued, origin, stop);
  while (!stop.stop_requested()) {
    try {
      forwarder.forward_round();
    } catch (const std::exception& failure) {
      spdlog::error("cannot forward to {}: {}", origin, failure.what());
      os::pause_for(kIdleCheck, stop);
    }
  }
}

}  // namespace foldpost
