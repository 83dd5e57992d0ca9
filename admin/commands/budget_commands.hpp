#pragma once

#include "admin/commands/target.hpp"
#include "admin/commands/what_if.hpp"

namespace foldpost {

class BudgetCommands {
 public:
  explicit BudgetCommands(Target& target) : target_(target) {}
  void define(Command budget);

 private:
  [[nodiscard]] GroupChange change() const;

  Target& target_;
  std::string name_;
  std::optional<std::string> parent_;
  bool to_top_ = false;
  std::optional<double> shares_;
  std::optional<std::string> floor_;
  std::optional<std::string> cap_;
  WhatIf what_if_;
};

}  // namespace foldpost
