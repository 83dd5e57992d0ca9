#pragma once

#include <set>

#include "admin/import/project_folder.hpp"
#include "admin/import/project_options.hpp"
#include "admin/staff/staff_client.hpp"
#include "common/runner/jobs.hpp"

namespace foldpost {

struct ImportedRun {
  RunSpec spec;
  /// As in Imported.
  bool is_random = false;
  std::int64_t frame_bytes = 0;
  std::int64_t state_bytes = 0;
};

/// Imports runs on this machine, and keeps their files, once each, until they are uploaded. What
/// the scientist should know goes to standard error, once.
class RunImporter {
 public:
  /// Throws BadInput if an option is out of range.
  RunImporter(const RunOptions& options, const ProjectSettings& settings, bool minimize);

  /// With all that the options say, and no files.
  [[nodiscard]] ImportJob new_job() const { return usual_; }
  /// `label` is what its progress calls it. With no CLONE folders it will have `clones`.
  ImportedRun import(ImportJob job, const std::string& label, std::int64_t clones);
  ImportedRun import(const RunFiles& files, ImportJob job, const std::string& label,
                     std::int64_t clones);

  /// Downloads a file that the server has, unless it is here.
  fs::path fetch(const FileRef& file, StaffClient& server);
  /// With its files fetched.
  EarlierRun earlier_run(std::int64_t number, const RunSpec& run, StaffClient& server);
  FileRef keep_bytes(const std::string& name, std::string_view bytes);
  void upload_to(StaffClient& server) const;
  void say_once(const std::string& note);

 private:
  ImportedRun import_one(ImportJob job);
  FileRef keep(const std::string& name, const fs::path& path);
  [[nodiscard]] fs::path path_of(const FileRef& file) const {
    return scratch_.path() / file.sha256.hex();
  }

  ImportJob usual_;
  std::optional<std::int64_t> clones_asked_;
  os::ScratchFolder scratch_;
  std::map<Hash, FileRef> to_upload_;
  std::set<std::string> said_;
};

/// With no RUN folders, each section [run.N] of project.toml makes a run of the same files.
std::vector<RunFiles> runs_in(const fs::path& path, const ProjectOptions& given, FolderUse use);
/// Those of its section of project.toml.
void add_parameters_of_run(ImportJob& job, const ProjectOptions& given, std::int64_t run);

}  // namespace foldpost
