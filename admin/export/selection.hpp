#pragma once

#include "common/protocol/steering_messages.hpp"

namespace foldpost {

/// "3", "3/0" or "3/0/12", or as the export's folders have them: "RUN3/CLONE0". `form` is what is
/// expected, such as "RUN/CLONE". Gives from `least` to `most` numbers, or throws BadInput.
std::vector<std::int64_t> parse_place(std::string_view text, std::string_view form,
                                      std::size_t least, std::size_t most);

/// Keeps those of the runs and trajectories in `list`, such as "0,3/1". Throws BadInput if one of
/// them is not there.
void keep_only(std::vector<TrajectoryStatus>& trajectories, const std::optional<std::string>& list);

}  // namespace foldpost
