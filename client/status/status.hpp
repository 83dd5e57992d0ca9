#pragma once

#include "client/devices/activity.hpp"
#include "client/rules/settings.hpp"
#include "client/units/history.hpp"
#include "common/records/directory.hpp"

namespace foldpost {

struct StatusSources {
  const fs::path& folder;
  const ClientSettings& settings;
  const Directory& directory;
  PublicKey host;
  const UnitStore& units;
  /// Read before `history`, so that a unit which is settled in between is not missed.
  const std::vector<HeldUnit>& held;
  const History::Summary& history;
  bool active = false;
  const Activity& activity;
};

ClientStatus build_status(const StatusSources& sources);

/// From the folder alone, whether or not a client is running in it, with the latest `receipts`.
ClientStatus read_status(const fs::path& folder, std::size_t receipts = 10);

}  // namespace foldpost
