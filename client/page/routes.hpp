#pragma once

#include "common/net/router.hpp"
#include "common/protocol/client_status.hpp"

namespace foldpost {

using ReadStatus = std::function<ClientStatus()>;

/// The page's files, which hold nothing of the owner's, and under /api what only the holder of
/// `secret` may see and do.
net::Router page_routes(const fs::path& client_folder, const std::string& secret,
                        const ReadStatus& read_status);

}  // namespace foldpost
