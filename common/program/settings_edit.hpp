#pragma once

#include <optional>
#include <string>
#include <vector>

namespace foldpost {

/// `text`, a TOML file, with one key changed and its owner's comments and order kept. `section`
/// is empty for the top level, and like `key` needs no quotes. `value` is in TOML's form; without
/// one the key is removed. Lines that are not TOML stay as they are, unless they are that key's.
/// Throws BadInput if the change cannot be made.
std::string with_setting(std::string_view text, const std::vector<std::string>& section,
                         const std::string& key, const std::optional<std::string>& value);

struct CommentedLine {
  /// What it began with.
  std::string word;
  std::size_t offset = 0;
};

/// Makes a comment of the line, or else of the last one before it that is not blank or commented
/// out already. A heading takes its section with it. Empty if there is no such line.
std::optional<CommentedLine> comment_out(std::string& text, std::uint32_t line);

/// No file has more mistakes than this, unless it is some other kind of file.
inline constexpr int kMaxMistakes = 50;

}  // namespace foldpost
