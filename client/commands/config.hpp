#pragma once

#include "client/commands/request.hpp"

namespace foldpost {

/// All of them, or one.
void show_settings(const ControlRequest& request, const std::optional<std::string>& key);
/// Without a value, it goes back to its default.
void set_setting(const ControlRequest& request, const std::string& key,
                 const std::optional<std::string>& value);

}  // namespace foldpost
