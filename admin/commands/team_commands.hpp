#pragma once

#include "admin/commands/target.hpp"

namespace foldpost {

class TeamCommands {
 public:
  explicit TeamCommands(Target& target) : target_(target) {}
  void define(Command team);

 private:
  void change();
  void show(const TeamReply& reply) const;

  Target& target_;
  std::int64_t number_ = 0;
  TeamChange change_;
  std::optional<std::string> leader_;
};

}  // namespace foldpost
