#pragma once

// Starting the client by itself, as its owner and with no need of root.

#include "common/base/json.hpp"
#include "common/os/file.hpp"

namespace foldpost {

enum class Autostart : std::uint8_t { never, login, boot };
BOOST_DESCRIBE_ENUM(Autostart, never, login, boot)

Autostart read_autostart();
/// One user has one such client, which runs in `folder`. Throws if it cannot be done.
void set_autostart(Autostart when, const fs::path& folder);

}  // namespace foldpost
