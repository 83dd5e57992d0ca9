#include "common/server/peers/drain.hpp"

namespace foldpost {

bool Drain::has_other_taker(const std::string& origin) const {
  const auto directory = self_.directory.current();
  const ServerEntry* entry = directory->find(origin);
  return std::ranges::any_of(self_.active_peers(), [&](const ServerEntry& peer) {
    return (peer.name == origin || (entry != nullptr && entry->is_collected_by(peer.name))) &&
           peers_.status(peer).healthy();
  });
}

std::vector<std::string> Drain::origins_with_no_other_taker() const {
  std::vector<std::string> origins;
  const auto directory = self_.directory.current();
  for (const ServerEntry& server : directory->servers) {
    const bool is_served = server.name == self_.name || server.is_collected_by(self_.name);
    if (server.role == Role::work && !server.retired() && is_served &&
        !has_other_taker(server.name)) {
      origins.push_back(server.name);
    }
  }
  return origins;
}

std::optional<RetryAfter> Drain::send_elsewhere(const Parcel& parcel) const {
  constexpr Duration kForwardWait = 2s;
  if (!since()) return std::nullopt;
  if (parcel.receipt) return RetryAfter{.reason = kDrainedReason, .after = kForwardWait};
  if (!has_other_taker(parcel.ticket->origin)) return std::nullopt;
  // The host may still download from us.
  return RetryAfter{.reason = kDrainedReason, .only_this_result = true};
}

}  // namespace foldpost
