#pragma once

// Who is asking, and at which address they see the site, also through a reverse proxy. Only a
// caller on this machine or in a private network is believed about either.

#include "common/net/router.hpp"

namespace foldpost::web {

/// Empty for a caller that is believed and speaks for nobody else, such as a monitor.
std::optional<std::string> reader_address(const Request& request);

/// Such as "https://stats.example.org".
std::string url_seen_by_reader(const Request& request);

}  // namespace foldpost::web
