#pragma once

#include "admin/staff_client.hpp"

namespace foldpost {

struct ExportSummary {
  std::int64_t trajectories = 0;
  std::int64_t frames = 0;
  /// Those with no unit back yet, which get no folder.
  std::int64_t not_started = 0;
};
FOLDPOST_FIELDS(ExportSummary, trajectories, frames, not_started)

/// Writes out/RUNn/CLONEn/{trajectory.xtc,topology.pdb,state.xml} for all that is done so far. Each
/// file replaces the one from an earlier export atomically.
ExportSummary export_project(const std::string& name, const fs::path& out, StaffClient& server);

}  // namespace foldpost
