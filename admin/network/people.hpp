#pragma once

// The directory's list of staff.

#include "common/os/file.hpp"
#include "common/records/directory.hpp"

namespace foldpost {

struct StaffTerms {
  /// With neither, a person who is or was listed keeps their limit, and a new one has none.
  std::optional<std::string> group;
  bool no_limit = false;
};

/// Adding a person again changes their limit.
void add_staff(const fs::path& network, const fs::path& card, const StaffTerms& terms);
void remove_staff(const fs::path& network, const std::string& name);

}  // namespace foldpost
