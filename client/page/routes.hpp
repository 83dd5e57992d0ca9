#pragma once

#include <map>
#include <string>
#include <string_view>

#include "common/net/router.hpp"
#include "common/protocol/client_status.hpp"

namespace foldpost {

using ReadStatus = std::function<ClientStatus()>;

/// The page's files, which hold nothing of the owner's, and under /api what only the holder of
/// `secret` may see and do.
Router page_routes(const fs::path& client_folder, const std::string& secret,
                   const ReadStatus& read_status);

/// The files of this folder that the browser gets, by name.
std::map<std::string, std::string_view> page_assets();

}  // namespace foldpost
