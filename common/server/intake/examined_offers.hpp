#pragma once

#include <deque>
#include <mutex>

#include "common/delivery/handover.hpp"

namespace foldpost {

/// The latest offers whose files have been asked for. An upload follows its offer at once, and one
/// that finds it gone is told to offer again. Any thread may call it.
class ExaminedOffers {
 public:
  void remember(const Parcel& parcel, const PublicKey& sender, const Directory& directory,
                Instant now) {
    const std::scoped_lock lock(mutex_);
    const Key key(parcel.manifest.hash(), sender);
    if (entries_.insert_or_assign(key, Entry(parcel, directory.version, now + kTrustedFor)).second)
      order_.push_back(key);
    if (order_.size() <= kMost) return;
    entries_.erase(order_.front());
    order_.pop_front();
  }

  std::optional<Offer> find(const Hash& manifest, const PublicKey& sender) {
    const std::scoped_lock lock(mutex_);
    const auto entry = entries_.find({manifest, sender});
    return entry != entries_.end() ? std::optional(entry->second.parcel.offer()) : std::nullopt;
  }

  /// Once, and only if it is so fresh that it need not be examined again.
  std::optional<Parcel> take(const Offer& offer, const PublicKey& sender,
                             const Directory& directory, Instant now) {
    const std::scoped_lock lock(mutex_);
    const auto entry = entries_.find({offer.manifest.hash(), sender});
    if (entry == entries_.end() || now > std::exchange(entry->second.until, Instant::min()) ||
        entry->second.version != directory.version)
      return std::nullopt;
    return entry->second.parcel;
  }

 private:
  static constexpr Duration kTrustedFor = 10s;
  static constexpr std::size_t kMost = 2000;

  using Key = std::pair<Hash, PublicKey>;
  struct Entry {
    Parcel parcel;
    std::int64_t version;
    Instant until;
  };

  std::mutex mutex_;
  std::map<Key, Entry> entries_;
  std::deque<Key> order_;
};

}  // namespace foldpost
