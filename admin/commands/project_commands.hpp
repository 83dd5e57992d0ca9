#pragma once

#include "admin/commands/target.hpp"
#include "admin/project_add.hpp"

namespace foldpost {

class ProjectCommands {
 public:
  explicit ProjectCommands(Target& target) : target_(target) {}
  void define(Command project);

 private:
  void define_add(Command add);
  /// The options that `add` and `set` share.
  Command with_placement(Command command);
  [[nodiscard]] ProjectChange placement() const;
  void add();
  void set() const;

  Target& target_;
  std::string name_;
  fs::path out_;
  ProjectRequest request_;
  std::optional<std::string> platforms_;
  std::optional<std::string> min_memory_;
  bool unbudgeted_ = false;
  bool beta_ = false;
  bool no_beta_ = false;
};

}  // namespace foldpost
