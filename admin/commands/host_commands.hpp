#pragma once

#include "admin/commands/target.hpp"

namespace foldpost {

class HostCommands {
 public:
  explicit HostCommands(Target& target) : target_(target) {}
  void define(Command host);

 private:
  Target& target_;
  HostQuery query_;
  DrainRequest drain_;
};

}  // namespace foldpost
