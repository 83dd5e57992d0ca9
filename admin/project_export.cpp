#include "admin/project_export.hpp"

#include "common/runner/core.hpp"

namespace foldpost {
namespace {

void export_trajectory(const TrajectoryPage& trajectory, const fs::path& folder,
                       StaffClient& server) {
  os::Disk& disk = os::real_disk();
  disk.ensure_folder(folder);
  const os::ScratchFolder scratch(folder);
  const fs::path piece = scratch.path() / "piece";
  const fs::path joined = scratch.path() / "joined";
  const auto output = disk.open(joined, os::Readers::anyone);
  for (const UsedUnit& unit : trajectory.units) {
    server.download(require_file(unit.manifest.files, file_name::kFrames), piece);
    os::ReadableFile(piece).for_each_piece([&](std::string_view bytes) { output->append(bytes); });
  }
  server.download(require_file(trajectory.units.back().manifest.files, file_name::kState), piece);
  run_core(ExportJob{.state = piece, .xml = folder / "state.xml"});
  server.download(trajectory.run.topology, piece);
  disk.commit(piece, folder / "topology.pdb");
  disk.commit(joined, folder / "trajectory.xtc");
}

}  // namespace

ExportSummary export_project(const std::string& name, const fs::path& out, StaffClient& server) {
  const ProjectStatus project = server.project(name);
  ExportSummary summary;
  for (std::int64_t run = 0; run < std::ssize(project.runs); ++run) {
    for (std::int64_t clone = 0; clone < project.settings.clones; ++clone) {
      const TrajectoryPage trajectory = server.trajectory(name, run, clone);
      if (trajectory.units.empty()) {
        ++summary.not_started;
        continue;
      }
      export_trajectory(trajectory, out / fmt::format("RUN{}/CLONE{}", run, clone), server);
      const UsedUnit& last = trajectory.units.back();
      ++summary.trajectories;
      summary.frames += (last.first_step + last.manifest.steps) / project.settings.frame_steps;
    }
  }
  return summary;
}

}  // namespace foldpost
