#pragma once

#include "admin/commands/target.hpp"

namespace foldpost {

class DonorCommands {
 public:
  explicit DonorCommands(Target& target) : target_(target) {}
  void define(Command donor);

 private:
  void find() const;
  /// `Record` is Hide or Cancel, and `which` the flag that it sets.
  template <class Record>
  void set(Flag DonorFlags::* which, bool value) const;

  Target& target_;
  std::optional<std::string> key_;
  std::optional<std::string> name_;
  std::optional<std::string> reason_;
};

}  // namespace foldpost
