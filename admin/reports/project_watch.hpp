#pragma once

#include "admin/staff/staff_client.hpp"

namespace foldpost {

/// Waits until a debug project is complete or given up, and says on standard error what it is
/// doing.
ProjectStatus watch_to_the_end(const std::string& name, StaffClient& server);

}  // namespace foldpost
