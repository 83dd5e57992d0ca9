#pragma once

#include "admin/commands/target.hpp"
#include "admin/export/project_export.hpp"
#include "admin/import/project_options.hpp"

namespace foldpost {

class ProjectCommands {
 public:
  explicit ProjectCommands(Target& target) : target_(target) {}
  void define(Command project);

 private:
  void define_adding(Command& project);
  void define_steering(Command& project);
  void define_results(Command& project);
  /// A command that takes the project's name first.
  Command on_project(Command& project, const char* name, const char* purpose,
                     const char* arguments);

  void add();
  void add_runs();
  void set() const;
  void list() const;
  void set_state(ProjectState state) const;
  void change_trajectory(bool stop) const;

  Target& target_;
  std::string name_;
  std::optional<fs::path> path_;
  ProjectOptions options_;
  ExportRequest export_;
  Extension extension_;
  std::optional<std::string> from_;
  std::optional<std::string> trajectory_;
  bool no_beta_ = false;
  bool new_velocities_ = false;
  bool drop_states_ = false;
};

}  // namespace foldpost
