#pragma once

#include "client/network/metered_network.hpp"
#include "client/rules/live_settings.hpp"
#include "client/units/client_folder.hpp"
#include "client/units/input_cache.hpp"

namespace foldpost {

/// What the owner's caps leave once every unit in hand has had the most that it could need. Any
/// thread may call it.
struct SpaceBudget {
  fs::path folder;
  os::Disk& disk;
  const LiveSettings& settings;
  const MeteredNetwork& network;
  UnitStore& units;
  InputCache& cache;
  /// Held while a device asks for a ticket, so that no two count on the same room.
  std::mutex asking;

  /// Empty if there is no data cap. It may be negative.
  [[nodiscard]] std::optional<std::int64_t> transfer_room() const;
  /// With the cache's spare files and the kept results counted as room. It may be negative.
  [[nodiscard]] std::int64_t disk_room() const;
  /// Removes as many of those as there is no room for, the spare files first.
  void trim() const;
  /// Whether a call that no result depends on, such as a heartbeat, may be made now.
  [[nodiscard]] bool may_spend_on_extras() const;
  /// Set if the room that `wishes` states is too little for any unit, and not worth a call.
  [[nodiscard]] std::optional<std::string> why_no_room(const WorkRequest& wishes) const;
};

}  // namespace foldpost
