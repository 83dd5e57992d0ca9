#pragma once

#include <map>
#include <string>
#include <string_view>

namespace foldpost {

/// The files of this folder that the browser gets, by name.
std::map<std::string, std::string_view> page_assets();

}  // namespace foldpost
