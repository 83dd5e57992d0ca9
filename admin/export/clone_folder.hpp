#pragma once

#include "admin/staff/staff_client.hpp"

namespace foldpost {

/// How far a clone's folder has been written. Whatever its files hold past these sizes is left over
/// from an export that was cut short.
struct CloneProgress {
  std::int64_t gens = 0;
  std::int64_t step = 0;
  /// The hash of the state that the last of those gens ended in.
  Hash head;
  std::int64_t failures = 0;
  /// By name.
  std::map<std::string, std::int64_t> sizes;
  /// The trajectory's, or 0, when units.csv was written. Empty if that has no `verified` column.
  std::optional<Time> revised_at;
};

/// Exported units that the server has since taken out of their trajectory.
struct Retraction {
  std::int64_t run = 0;
  std::int64_t clone = 0;
  std::int64_t first_gen = 0;
  std::int64_t gens = 0;
  /// A place in trajectory.xtc, from 0.
  std::int64_t first_frame = 0;
  std::int64_t frames = 0;
  std::string reason;
};

/// One trajectory's part of an export.
class CloneFolder {
 public:
  static constexpr auto kFrames = "trajectory.xtc";

  CloneFolder(const fs::path& out, const ProjectStatus& project, const TrajectoryStatus& trajectory,
              StaffClient& server);

  [[nodiscard]] const fs::path& path() const { return path_; }
  /// As it is on disk: none at all, if a file has since been removed or cut short.
  [[nodiscard]] const CloneProgress& progress() const { return progress_; }
  [[nodiscard]] fs::path state_file(std::int64_t gen) const {
    return path_ / fmt::format("state-gen{}.xml", gen);
  }

  /// Appends what is new, and gives the progress that it went on from.
  CloneProgress bring_up_to_date();
  /// What that has taken out.
  [[nodiscard]] const std::optional<Retraction>& retraction() const { return retraction_; }
  /// Writes the end states of those gens that `wanted` picks, and that are not there yet.
  void write_states(const std::function<bool(std::int64_t gen)>& wanted);
  /// As OpenMM's XML.
  void write_state(const UsedUnit& unit, const fs::path& xml);

 private:
  /// Finds the first unit here that has been withdrawn, if any has. `page` is from gen 0.
  void note_retraction(const TrajectoryPage& page);
  void rewrite_units(const TrajectoryPage& page);
  /// Keeps the start of the frames file that is `units`, and gives how many of them that is.
  std::int64_t salvage(const std::vector<UsedUnit>& units);
  /// The frames of the gens before `frames_from` are there already.
  void append(const TrajectoryPage& news, std::int64_t frames_from);
  void write_failures(const std::vector<FailedUnit>& failures);
  /// The path is good until the next call.
  fs::path fetch(const FileRef& file);
  TrajectoryPage page_from(std::int64_t gen);

  fs::path out_;
  fs::path path_;
  const ProjectStatus& project_;
  const TrajectoryStatus& trajectory_;
  StaffClient& server_;
  CloneProgress progress_;
  std::optional<Retraction> retraction_;
  std::optional<os::ScratchFolder> scratch_;
};

/// Marks `out` as the project's, and keeps other exports out while the descriptor is open.
os::Descriptor claim_export_folder(const fs::path& out, const ProjectStatus& project);

}  // namespace foldpost
