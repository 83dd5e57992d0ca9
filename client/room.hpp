#pragma once

// What the owner's caps leave once every unit in hand has had the most that it could need.

#include "client/host.hpp"

namespace foldpost {

/// Empty if there is no data cap. It may be negative.
std::optional<std::int64_t> transfer_room(const Host& host);
/// With the cache's spare files counted as room. It may be negative.
std::int64_t disk_room(const Host& host);

/// Whether a call that no result depends on, such as a heartbeat, may be made now.
bool may_spend_on_extras(const Host& host);

/// Set if the room that `wishes` states is too little for any unit, and not worth a call.
std::optional<std::string> why_no_room(const Host& host, const WorkRequest& wishes);

}  // namespace foldpost
