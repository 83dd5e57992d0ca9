#pragma once

#include <optional>
#include <string>
#include <vector>

namespace foldpost {

/// `text`, a TOML file, with one key changed and its owner's comments and order kept. `section`
/// is empty for the top level, and like `key` needs no quotes. `value` is in TOML's form; without
/// one the key is removed. Throws BadInput if the result would not be TOML.
std::string with_setting(std::string_view text, const std::vector<std::string>& section,
                         const std::string& key, const std::optional<std::string>& value);

}  // namespace foldpost
