#pragma once

#include <string>

namespace foldpost {

/// A URL for libcurl, from "host:port" or a URL. A login may be as it is typed, such as
/// `corp\ada:p@ss`, or have escapes such as %40. Throws BadInput.
std::string parse_proxy(const std::string& text);

std::string with_password_hidden(const std::string& text);
/// Undoes that, for a value that has been shown and then edited.
std::string with_password_of(const std::string& earlier, const std::string& text);

}  // namespace foldpost
