#include "collection_server/forwarder.hpp"

#include <spdlog/spdlog.h>

#include <deque>
#include <ranges>

#include "common/delivery/courier.hpp"
#include "common/delivery/forward_pace.hpp"
#include "common/server/intake/result_queue.hpp"

namespace foldpost {
namespace {

constexpr Duration kIdleCheck = 1s;

class Forwarder {
 public:
  Forwarder(Node& node, std::string origin, std::stop_token stop)
      : node_(node), origin_(std::move(origin)), stop_(std::move(stop)) {
    while (std::ssize(links_) < ForwardPace::kWidestRound) {
      links_.emplace_back(node.membership(), origin_, stop_);
    }
  }

  void forward_round() {
    const auto journal_seen = node_.journal.grew().mark();
    const auto origin_seen = node_.peers.came_back(origin_).mark();
    const auto parcels = node_.database.glance_here([&](Transaction& tx) {
      return result_queue::oldest(tx, origin_, node_.peers.time_for(origin_), pace_.round_size());
    });
    if (parcels.empty()) {
      node_.journal.grew().wait(journal_seen, kIdleCheck, stop_);
      return;
    }
    const auto answers = deliver_all(parcels);
    if (stop_.stop_requested()) return;
    const bool was_failing = pace_.wait().failures() > 0;
    pace_.finish_round(answers, node_.clock.steady(), random_);
    for (const auto& [parcel, answer] : std::views::zip(parcels, answers)) {
      if (const auto* retry = std::get_if<RetryAfter>(&answer)) {
        if (!was_failing) {
          spdlog::info("ticket {}: holding it for {}: {}", parcel.ticket->id, origin_,
                       retry->reason);
        }
        if (pace_.should_put_off(*retry, node_.peers.is_reachable(origin_))) set_aside(parcel);
      }
    }
    settle(parcels, answers);
    const Duration wait = pace_.wait().remaining(node_.clock.steady());
    pace_.wait_was_asked_for() ? os::pause_for(wait, stop_)
                               : node_.peers.came_back(origin_).wait(origin_seen, wait, stop_);
  }

 private:
  Delivery deliver_one(const Parcel& parcel, ServerLink& link) const {
    // In a store on another machine, each opening costs a request.
    std::map<Hash, os::ReadableFile> opened;
    const OpenFile open = [&](const FileRef& file) {
      if (!opened.contains(file.sha256)) opened.emplace(file.sha256, node_.blobs.open(file.sha256));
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
    node_.database.transact_here([&](Transaction& tx) {
      for (const auto& [parcel, answer] : std::views::zip(parcels, answers)) {
        if (std::holds_alternative<RetryAfter>(answer)) continue;
        // If the origin now loses its disk, this is what tells it to fetch the result again.
        node_.journal.append(tx, std::get<Signed<Receipt>>(answer).envelope());
        result_queue::settle(tx, parcel.ticket->id, node_.peers.time_for(origin_));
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
        return node_.blobs.find_damage(file).has_value();
      });
    } catch (const std::exception& failure) {
      spdlog::error("ticket {}: {}", parcel.ticket->id, failure.what());
      return false;  // A file that cannot be read just now may well be whole.
    }
  }

  /// Lets the others go first or, if our copy is past saving, has the unit issued again.
  void set_aside(const Parcel& parcel) {
    const bool damaged = is_damaged(parcel);
    const Clerk clerk = node_.registrar.clerk(origin_);
    node_.database.transact_here([&](Transaction& tx) {
      if (damaged && parcel.receipt) {
        result_queue::drop(tx, parcel);
        node_.journal.append(tx, clerk.admit_loss(**parcel.receipt).envelope());
      } else {
        result_queue::put_off(tx, parcel.ticket->id, clerk.now + ForwardPace::kPutOffFor);
      }
    });
  }

  Node& node_;
  std::string origin_;
  std::stop_token stop_;
  std::deque<ServerLink> links_;
  ForwardPace pace_;
  Random random_ = fresh_random();
};

}  // namespace

void forward_results(Node& node, const std::string& origin, const std::stop_token& stop) {
  Forwarder forwarder(node, origin, stop);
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
