#pragma once

#include "admin/export/project_export.hpp"

namespace foldpost {

struct ArchiveSummary {
  std::int64_t files = 0;
  std::int64_t bytes = 0;
  /// Earlier gens' states that stay on the server, as the export lacks them.
  std::int64_t states_kept = 0;
  std::int64_t state_bytes_kept = 0;
};
FOLDPOST_FIELDS(ArchiveSummary, files, bytes, states_kept, state_bytes_kept)

/// Reads the export back, and has the server remove each file that it holds unchanged. With
/// `drop_states`, earlier gens' states go even if they were not exported.
ArchiveSummary archive_project(const std::string& name, const ExportRequest& request,
                               bool drop_states, StaffClient& server);
void print(const ArchiveSummary& summary);

}  // namespace foldpost
