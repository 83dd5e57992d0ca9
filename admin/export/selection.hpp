#pragma once

#include "admin/staff/staff_client.hpp"

namespace foldpost {

/// "3", "3/0" or "3/0/12", or as the export's folders have them: "RUN3/CLONE0". `form` is what is
/// expected, such as "RUN/CLONE". Gives from `least` to `most` numbers, or throws BadInput.
std::vector<std::int64_t> parse_place(std::string_view text, std::string_view form,
                                      std::size_t least, std::size_t most);

/// The runs and trajectories in `only`, such as "0,3/1", in order; or else all, or with `since`,
/// those that have had a failure, or a unit used then or later. Throws BadInput if one in `only` is
/// not there.
TrajectoryList list_trajectories(StaffClient& server, const std::string& project,
                                 const std::optional<std::string>& only,
                                 std::optional<Time> since = std::nullopt);

}  // namespace foldpost
