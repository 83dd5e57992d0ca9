#pragma once

#include "admin/export/clone_folder.hpp"

namespace foldpost {

struct ExportRequest {
  fs::path out;
  /// Such as "0,3/1". Without it, every trajectory.
  std::optional<std::string> only;
  /// "all", or gens such as "0,5".
  std::optional<std::string> states;
  /// Looks into every folder, however many there are.
  bool recheck = false;
};

/// What one export has added to one trajectory.
struct NewUnits {
  std::int64_t run = 0;
  std::int64_t clone = 0;
  fs::path folder;
  std::int64_t first_gen = 0;
  std::int64_t gens = 0;
  /// A place in trajectory.xtc, from 0.
  std::int64_t first_frame = 0;
  std::int64_t frames = 0;
};

struct ExportSummary {
  /// These three count all that the folder now has.
  std::int64_t trajectories = 0;
  std::int64_t frames = 0;
  std::int64_t units = 0;
  /// Those with no unit back yet.
  std::int64_t not_started = 0;
  std::vector<NewUnits> added;
  std::vector<Retraction> retracted;
  /// Why any trajectory could not be brought up to date.
  std::vector<std::string> problems;
};

/// Adds what has come back since the last time to out/RUNn/CLONEn/.
ExportSummary export_project(const std::string& name, const ExportRequest& request,
                             StaffClient& server);
void print(const ExportSummary& summary);

struct ArchiveSummary {
  std::int64_t files = 0;
  std::int64_t bytes = 0;
  /// Earlier gens' states that stay on the server, as the export lacks them.
  std::int64_t states_kept = 0;
  std::int64_t state_bytes_kept = 0;
};

/// Reads the export back, and has the server remove each file that it holds unchanged. With
/// `drop_states`, earlier gens' states go even if they were not exported.
ArchiveSummary archive_project(const std::string& name, const ExportRequest& request,
                               bool drop_states, StaffClient& server);
void print(const ArchiveSummary& summary);

}  // namespace foldpost
