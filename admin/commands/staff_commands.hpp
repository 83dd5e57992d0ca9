#pragma once

#include "admin/commands/target.hpp"
#include "admin/network/people.hpp"

namespace foldpost {

class StaffCommands {
 public:
  explicit StaffCommands(Target& target) : target_(target) {}
  void define(Command staff);

 private:
  void init() const;

  Target& target_;
  std::string name_;
  std::string link_;
  fs::path network_;
  fs::path card_;
  StaffTerms terms_;
  std::int64_t last_ = 50;
};

}  // namespace foldpost
