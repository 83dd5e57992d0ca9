#pragma once

#include <mutex>

#include "work_server/projects/trajectories.hpp"

namespace foldpost {

/// Each project's next few trajectories, so that most decisions need no query. A list can be out of
/// date, as after a transaction that failed: only trajectories::claim settles who has one. Any
/// thread may call it.
class Shortlists {
 public:
  struct Next {
    trajectories::Head head;
    RunSpec run;
  };

  /// The one that lags most. `reissue` is as for trajectories::next_ready.
  std::optional<Next> next(Transaction& tx, const ProjectId& project, bool reissue);
  void note_taken(const Unit& unit);
  /// The unit's trajectory may now be ready, at `step`.
  void note_freed(const Unit& unit, std::int64_t step);
  void forget(const ProjectId& project);

 private:
  struct List {
    bool reissue = false;
    /// Never empty.
    std::vector<trajectories::Head> heads;
    std::map<std::int64_t, RunSpec> runs;
  };

  std::mutex mutex_;
  std::map<ProjectId, List> lists_;
};

}  // namespace foldpost
