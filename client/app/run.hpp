#pragma once

#include <optional>
#include <string>

#include "client/setup/joining.hpp"
#include "common/os/disk.hpp"

namespace foldpost {

struct RunRequest {
  /// Units already in the folder count towards it, and are all finished whatever it is.
  std::optional<std::int64_t> units;
  /// One or more, with commas between them. Without it, the settings say.
  std::optional<std::string> device;
  /// It has exited by then, with its units handed back.
  std::optional<Duration> length;
  bool exits_when_idle = false;
  bool hands_back_on_exit = false;

  /// It is one of a cluster's, of which many may share a folder.
  [[nodiscard]] bool is_job() const { return length || exits_when_idle || hands_back_on_exit; }
};

/// Computes until SIGTERM or SIGINT or, with `units`, until that many have receipts. Throws if one
/// of those failed or was refused. If the folder has not joined a network, its page asks first.
void run_client(const RunRequest& request, const fs::path& folder, os::Disk& disk);

/// Joins in a temporary folder, which is removed unless it is left with a unit. `rules` is a
/// client.toml to start from.
void run_with_no_state(RunRequest request, const JoinRequest& joining,
                       const std::optional<fs::path>& rules);

}  // namespace foldpost
