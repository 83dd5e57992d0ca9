#include "work_server/scheduling/scheduler.hpp"

#include <algorithm>

namespace foldpost {

std::optional<ProjectId> RoundRobin::choose(std::span<const ProjectId> ready,
                                            const HostRequest& /*request*/, Time /*now*/) {
  if (ready.empty()) return std::nullopt;
  // The lowest id after the last one chosen, or else the lowest of all.
  last_ =
      std::ranges::min(ready, {}, [&](const ProjectId& id) { return std::pair(id <= last_, id); });
  return last_;
}

}  // namespace foldpost
