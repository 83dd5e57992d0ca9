#pragma once

#include <mutex>

#include "common/delivery/handover.hpp"

namespace foldpost {

/// Offers whose files have just been asked for, so that their uploads need not be examined all over
/// again. Any thread may call it.
class ExaminedOffers {
 public:
  void remember(const Parcel& parcel, const PublicKey& sender, const Directory& directory,
                Instant now) {
    const std::scoped_lock lock(mutex_);
    if (entries_.size() >= kMost) entries_.clear();
    entries_.insert_or_assign({parcel.manifest.hash(), sender},
                              Entry(parcel, directory.version, now + kKeptFor));
  }

  std::optional<Offer> find(const Hash& manifest, const PublicKey& sender) {
    const std::scoped_lock lock(mutex_);
    const auto entry = entries_.find({manifest, sender});
    return entry != entries_.end() ? std::optional(entry->second.parcel.offer()) : std::nullopt;
  }

  std::optional<Parcel> take(const Offer& offer, const PublicKey& sender,
                             const Directory& directory, Instant now) {
    const std::scoped_lock lock(mutex_);
    const auto entry = entries_.extract({offer.manifest.hash(), sender});
    if (!entry || now > entry.mapped().until || entry.mapped().version != directory.version)
      return std::nullopt;
    return entry.mapped().parcel;
  }

 private:
  static constexpr Duration kKeptFor = 10s;
  static constexpr std::size_t kMost = 1000;

  struct Entry {
    Parcel parcel;
    std::int64_t version;
    Instant until;
  };

  std::mutex mutex_;
  std::map<std::pair<Hash, PublicKey>, Entry> entries_;
};

}  // namespace foldpost
