#include "admin/import/project_folder.hpp"

#include <cstring>
#include <ranges>
#include <set>

#include "common/protocol/project.hpp"

namespace foldpost {
namespace {

using Folders = std::vector<fs::path>;

constexpr std::array kInputNames{"system.xml",   "integrator.xml", "state.xml", "topology.pdb",
                                 "topology.cif", "topology.pdbx",  "core.xml",  "project.toml"};

/// Without .gz or .bz2.
std::string plain_name(const fs::path& path) {
  return path.extension() == ".gz" || path.extension() == ".bz2" ? path.stem() : path.filename();
}

/// Without the hidden ones, and in an order in which state10 follows state9.
std::vector<fs::path> files_in(const fs::path& folder) {
  auto files = os::entries_of(folder);
  std::erase_if(files, [](const fs::path& path) {
    return fs::is_directory(path) || path.filename().native().starts_with('.');
  });
  std::ranges::sort(files, [](const fs::path& one, const fs::path& other) {
    return ::strverscmp(one.c_str(), other.c_str()) < 0;
  });
  return files;
}

/// `word` is RUN or CLONE, in any case and perhaps with a dash or an underscore after it.
Folders numbered_folders(const fs::path& parent, std::string_view word) {
  std::map<std::int64_t, fs::path> found;
  for (const fs::path& path : os::entries_of(parent)) {
    const std::string name = lower_case(path.filename().native());
    const auto digits = name.find_first_not_of("-_", word.size());
    if (!name.starts_with(lower_case(word)) || digits == std::string::npos ||
        name.find_first_not_of("0123456789", digits) != std::string::npos ||
        !fs::is_directory(path))
      continue;
    const auto [first, added] =
        found.emplace(parse_integer("a folder's number", name.substr(digits)), path);
    if (!added) throw BadInput("{} and {} have the same number: renumber one", first->second, path);
  }
  Folders folders;
  for (const auto& [number, folder] : found) {
    if (number != std::ssize(folders)) {
      throw BadInput("{0} has {1}{2} but no {1}{3}: number the folders from 0, with no gap", parent,
                     word, number, folders.size());
    }
    folders.push_back(folder);
  }
  return folders;
}

class FolderReader {
 public:
  FolderReader(fs::path project, FolderUse use) : project_(std::move(project)), use_(use) {
    used_.insert(project_ / "project.toml");
  }

  std::vector<RunFiles> read_runs() {
    const fs::path parent = fs::is_directory(project_ / "RUNS") ? project_ / "RUNS" : project_;
    if (parent != project_ && !numbered_folders(project_, "RUN").empty())
      throw BadInput("{} has RUN folders beside its folder RUNS: move them all to one place",
                     project_);
    const Folders folders = numbered_folders(parent, "RUN");
    if (folders.empty()) {
      const bool has_only_states = use_ == FolderUse::more_runs &&
                                   !look_for({"system.xml"}, {parent, project_}) &&
                                   numbered_folders(parent, "CLONE").empty();
      return has_only_states ? read_states(parent) : std::vector{read_run({parent, project_})};
    }
    require_between("the number of runs", std::ssize(folders), 1, kMaxRuns);
    if (!numbered_folders(parent, "CLONE").empty())
      throw BadInput("{} has CLONE folders beside its RUN folders: move them into a run", parent);
    std::vector<RunFiles> runs;
    for (const fs::path& folder : folders) runs.push_back(read_run({folder, parent, project_}));
    return runs;
  }

  /// Throws BadInput for one that was plainly meant as an input.
  [[nodiscard]] std::vector<fs::path> unused_files() const {
    std::vector<fs::path> unused;
    for (const auto& [folder, files] : listings_) {
      for (const fs::path& file : files) {
        if (used_.contains(file)) continue;
        refuse_if_misnamed(file);
        const fs::path ending = fs::path(lower_case(plain_name(file))).extension();
        if (std::ranges::contains(std::array{".xml", ".pdb", ".cif", ".pdbx", ".chk"}, ending))
          unused.push_back(file);
      }
    }
    return unused;
  }

 private:
  const std::vector<fs::path>& listing(const fs::path& folder) {
    const auto [known, is_new] = listings_.try_emplace(folder);
    if (is_new) known->second = files_in(folder);
    return known->second;
  }

  /// From the first of `folders` that has one of `names`.
  std::optional<fs::path> look_for(std::initializer_list<std::string_view> names,
                                   const Folders& folders) {
    for (const fs::path& folder : folders) {
      std::optional<fs::path> found;
      for (const fs::path& path : listing(folder)) {
        if (!std::ranges::contains(names, plain_name(path))) continue;
        if (found)
          throw BadInput("there are both {} and {}: remove the one that is not meant", *found,
                         path);
        found = path;
      }
      if (found) return *used_.insert(*found).first;
    }
    return std::nullopt;
  }

  fs::path require(std::string_view name, const Folders& folders) {
    if (const auto found = look_for({name}, folders)) return *found;
    throw BadInput(
        "{} has no {}: a project is OpenMM's system.xml, integrator.xml and state.xml, or "
        "folders RUN0, RUN1... that hold them",
        folders.front(), name);
  }

  RunFiles read_run(const Folders& folders) {
    const auto model = [&](std::string_view name) {
      return use_ == FolderUse::new_project ? require(name, folders) : look_for({name}, folders);
    };
    RunFiles run{.system = model("system.xml"),
                 .integrator = model("integrator.xml"),
                 .topology = look_for({"topology.pdb", "topology.cif", "topology.pdbx"}, folders),
                 .core_options = look_for({"core.xml"}, folders)};
    // A new system with an old integrator is more likely a file that was forgotten.
    if (run.system && !run.integrator) require("integrator.xml", folders);
    for (const fs::path& clone : numbered_folders(folders.front(), "CLONE")) {
      require_same_model(clone, run);
      Folders above{clone};
      above.append_range(folders);
      run.states.push_back(require("state.xml", above));
      run.has_clone_folders = true;
    }
    if (run.states.empty()) run.states.push_back(require("state.xml", folders));
    return run;
  }

  void require_same_model(const fs::path& clone, const RunFiles& run) {
    const auto hash_of = [](const fs::path& path) {
      return sha256_of_file(os::ReadableFile(path));
    };
    for (const auto& [name, of_run] :
         {std::pair("system.xml", run.system), std::pair("integrator.xml", run.integrator),
          std::pair("core.xml", run.core_options)}) {
      const auto own = look_for({name}, {clone});
      if (!own || own.transform(hash_of) == of_run.transform(hash_of)) continue;
      throw BadInput(
          "{} is not its run's {}, but clones differ only in their states: make that clone a run",
          *own, name);
    }
  }

  std::vector<RunFiles> read_states(const fs::path& folder) {
    const auto integrator = look_for({"integrator.xml"}, {folder});
    const auto core_options = look_for({"core.xml"}, {folder});
    std::vector<RunFiles> runs;
    for (const fs::path& file : listing(folder)) {
      if (!plain_name(file).ends_with(".xml") || !used_.insert(file).second) continue;
      runs.push_back({.integrator = integrator, .states = {file}, .core_options = core_options});
    }
    if (runs.empty())
      throw BadInput("{} has no system.xml, and no states in files that end in .xml", folder);
    require_between("the number of states", std::ssize(runs), 1, kMaxRuns);
    return runs;
  }

  void refuse_if_misnamed(const fs::path& file) const {
    if (file.filename() == "project.toml")
      throw BadInput("{} would not be read: put its settings in {}", file,
                     project_ / "project.toml");
    const std::string name = lower_case(file.filename().native());
    for (const std::string_view meant : kInputNames) {
      const auto is_the_real_one = [&](const fs::path& other) {
        return plain_name(other) == meant;
      };
      // A backup may lie beside the real one.
      if (!name.starts_with(meant) ||
          std::ranges::any_of(listings_.at(file.parent_path()), is_the_real_one))
        continue;
      throw BadInput("{} would not be read: name it {}, or move it away", file, meant);
    }
  }

  fs::path project_;
  FolderUse use_;
  std::map<fs::path, std::vector<fs::path>> listings_;
  std::set<fs::path> used_;
};

}  // namespace

ProjectFolder read_project_folder(const fs::path& project, FolderUse use) {
  if (!fs::is_directory(project)) {
    throw BadInput(
        "{} is not a folder: give the folder that holds system.xml, and unpack an archive first",
        project);
  }
  // With no slash at its end, so that it is the parent of its files.
  FolderReader reader((project / "any").parent_path(), use);
  ProjectFolder folder{.runs = reader.read_runs()};
  folder.unused = reader.unused_files();
  return folder;
}

}  // namespace foldpost
