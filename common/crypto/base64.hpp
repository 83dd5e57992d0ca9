#pragma once

#include <string>
#include <string_view>

namespace foldpost {

std::string to_base64(std::string_view bytes);
/// Reads the standard, padded form. Throws BadInput.
std::string from_base64(std::string_view text);

}  // namespace foldpost
