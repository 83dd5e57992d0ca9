#include <ranges>

#include "admin/export/clone_folder.hpp"
#include "admin/export/project_export.hpp"
#include "admin/export/selection.hpp"
#include "admin/reports/progress_line.hpp"
#include "common/base/quantities.hpp"

namespace foldpost {
namespace {

/// Throws unless the export's frames are, unit by unit, what the hosts signed.
void verify_frames(const CloneFolder& clone, std::span<const UsedUnit> units) {
  const fs::path path = clone.path() / CloneFolder::kFrames;
  const os::ReadableFile frames(path);
  std::int64_t offset = 0;
  for (const UsedUnit& unit : units) {
    const FileRef& file = require_file(unit.manifest.files, file_name::kFrames);
    if (!std::ranges::contains(unit.archived, file.name) &&
        sha256_of_file(frames, offset, file.size) != file.sha256) {
      throw BadInput(
          "{} does not hold gen {} as the server does, so nothing more of that trajectory is "
          "archived: move its folder away, and export again",
          path, unit.gen);
    }
    offset += file.size;
  }
  os::real_disk().sync(path);
}

bool holds_state(CloneFolder& clone, const UsedUnit& unit) {
  const fs::path exported = clone.state_file(unit.gen);
  if (!fs::exists(exported)) return false;
  const os::ScratchFolder scratch;
  clone.write_state(unit, scratch.path() / "state.xml");
  if (sha256_of_file(os::ReadableFile(exported)) !=
      sha256_of_file(os::ReadableFile(scratch.path() / "state.xml"))) {
    throw BadInput("{} is not the state that the server holds: move it away, and export again",
                   exported);
  }
  return true;
}

std::vector<ResultFile> files_to_archive(CloneFolder& clone, const std::vector<UsedUnit>& units,
                                         bool drop_states, ArchiveSummary& summary) {
  const auto exported = std::span(units).first(std::min(std::ssize(units), clone.progress().gens));
  verify_frames(clone, exported);
  std::vector<ResultFile> files;
  for (const UsedUnit& unit : exported) {
    const auto is_there = [&](const char* name) {
      return !std::ranges::contains(unit.archived, name);
    };
    if (is_there(file_name::kFrames)) files.emplace_back(unit.manifest.ticket, file_name::kFrames);
    if (!is_there(file_name::kState) || &unit == &units.back()) continue;
    if (holds_state(clone, unit) || drop_states) {
      files.emplace_back(unit.manifest.ticket, file_name::kState);
    } else {
      ++summary.states_kept;
      summary.state_bytes_kept += require_file(unit.manifest.files, file_name::kState).size;
    }
  }
  return files;
}

}  // namespace

ArchiveSummary archive_project(const std::string& name, const ExportRequest& request,
                               bool drop_states, StaffClient& server) {
  const ProjectStatus project = server.project(name);
  if (!fs::exists(request.out / "foldpost-export.json")) {
    throw BadInput("{} is not an export: run 'foldpost project export {} OUT' first", request.out,
                   name);
  }
  const auto trajectories = list_trajectories(server, name, request.only, Time()).trajectories;
  const os::Descriptor lock = claim_export_folder(request.out, project);
  ArchiveSummary summary;
  ProgressLine progress("Verifying and archiving trajectories", std::ssize(trajectories));
  for (const TrajectoryStatus& trajectory : trajectories) {
    CloneFolder clone(request.out, project, trajectory, server);
    if (clone.progress().gens > 0) {
      const auto files =
          files_to_archive(clone, server.trajectory(name, trajectory.run, trajectory.clone).units,
                           drop_states, summary);
      for (const auto some : files | std::views::chunk(ArchiveRequest::kMaxFiles)) {
        const ArchiveReply reply = server.archive(name, {.files = {some.begin(), some.end()}});
        summary.files += reply.files;
        summary.bytes += reply.bytes;
      }
    }
    progress.count_one();
  }
  return summary;
}

void print(const ArchiveSummary& summary) {
  fmt::println(
      "Removed {} ({}) from the server. The export is now their only copy, and all credit stands.",
      count_of(summary.files, "file"), describe_bytes(summary.bytes));
  if (summary.states_kept == 0) return;
  fmt::println(
      "It keeps {} ({}) that the export lacks: export with '--states all' first, or give "
      "--drop-states.",
      count_of(summary.states_kept, "earlier state"), describe_bytes(summary.state_bytes_kept));
}

}  // namespace foldpost
