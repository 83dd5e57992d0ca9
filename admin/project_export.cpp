#include "admin/project_export.hpp"

#include "common/runner/core.hpp"

namespace foldpost {
namespace {

struct ExportOwner {
  ProjectId project;
  std::string name;
};
FOLDPOST_FIELDS(ExportOwner, project, name)

/// Every project has a RUN0/CLONE0, so one must never be written over another's.
void claim_folder(const fs::path& out, const ProjectStatus& project) {
  const fs::path marker = out / "foldpost-export.json";
  if (!fs::exists(marker)) {
    os::real_disk().ensure_folder(out);
    os::real_disk().replace(marker,
                            encode(ExportOwner{.project = project.id, .name = project.name}));
  } else if (const auto owner = os::read_json<ExportOwner>(marker); owner.project != project.id) {
    throw BadInput("{} holds the export of another project, {}: give this one a folder of its own",
                   out, printable(owner.name));
  }
}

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
  claim_folder(out, project);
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
