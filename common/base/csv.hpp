#pragma once

#include <string>
#include <string_view>

namespace foldpost {

/// A field of RFC 4180, in quotes. Text that a spreadsheet would read as a formula, a number or a
/// date gets an apostrophe first, and so does text that begins with one.
std::string csv_text(std::string_view text);

}  // namespace foldpost
