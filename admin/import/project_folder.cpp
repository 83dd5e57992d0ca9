#include "admin/import/project_folder.hpp"

#include "common/protocol/project.hpp"

namespace foldpost {
namespace {

/// From the first of `folders` that has it.
std::optional<fs::path> look_for(const std::string& name, const std::vector<fs::path>& folders) {
  for (const fs::path& folder : folders) {
    std::optional<fs::path> found;
    for (const auto* ending : {"", ".gz", ".bz2"}) {
      const fs::path path = folder / (name + ending);
      if (!fs::exists(path)) continue;
      if (found) {
        throw BadInput("there are both {} and {}: remove the one that is not meant", *found, path);
      }
      found = path;
    }
    if (found) return found;
  }
  return std::nullopt;
}

RunFiles run_in(const std::vector<fs::path>& folders) {
  const auto require = [&](const std::string& name) {
    const auto found = look_for(name, folders);
    if (!found) {
      throw BadInput(
          "{} has no {}: a project is OpenMM's system.xml, integrator.xml and state.xml, or "
          "folders RUN0, RUN1... that hold them",
          folders.front(), name);
    }
    return *found;
  };
  return {.system = require("system.xml"),
          .integrator = require("integrator.xml"),
          .state = require("state.xml"),
          .topology = look_for("topology.pdb", folders),
          .core_options = look_for("core.xml", folders)};
}

std::map<std::int64_t, fs::path> numbered_runs(const fs::path& parent) {
  constexpr std::string_view kPrefix = "RUN";
  std::map<std::int64_t, fs::path> runs;
  for (const auto& entry : fs::directory_iterator(parent)) {
    const std::string name = entry.path().filename();
    if (!entry.is_directory() || !name.starts_with(kPrefix) || name == kPrefix ||
        name.find_first_not_of("0123456789", kPrefix.size()) != std::string::npos) {
      continue;
    }
    const auto [first, added] =
        runs.emplace(parse_integer("a run's number", name.substr(kPrefix.size())), entry.path());
    if (!added) {
      throw BadInput("{} and {} are the same run: renumber one", first->second, entry.path());
    }
  }
  return runs;
}

}  // namespace

std::vector<RunFiles> find_runs(const fs::path& project) {
  if (!fs::is_directory(project)) {
    throw BadInput(
        "{} is not a folder: give the folder that holds system.xml, and unpack an archive first",
        project);
  }
  const fs::path parent = fs::is_directory(project / "RUNS") ? project / "RUNS" : project;
  const auto folders = numbered_runs(parent);
  if (folders.empty()) return {run_in({parent, project})};
  require_between("the number of runs", std::ssize(folders), 1, kMaxRuns);
  std::vector<RunFiles> runs;
  for (const auto& [number, folder] : folders) {
    if (number != std::ssize(runs)) {
      throw BadInput("{} has RUN{} but no RUN{}: number the runs from 0, with no gap", parent,
                     number, runs.size());
    }
    runs.push_back(run_in({folder, parent, project}));
  }
  return runs;
}

}  // namespace foldpost
