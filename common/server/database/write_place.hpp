#pragma once

#include <cstdint>

namespace foldpost {

/// Where a write may stand among those that share its commit.
enum class WritePlace : std::uint8_t {
  any,
  /// It sees nothing that is not yet committed.
  first,
  /// It shares a savepoint with its like, and so is undone and run again if one of them fails.
  repeatable,
};

}  // namespace foldpost
