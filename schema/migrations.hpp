#pragma once

#include <string_view>
#include <vector>

namespace foldpost {

/// The text of this folder's SQL files, in order: the first makes schema version 1. A file that has
/// been released never changes; a later one alters what it made.
std::vector<std::string_view> migrations();

}  // namespace foldpost
