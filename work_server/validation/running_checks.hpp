#pragma once

#include <array>
#include <mutex>
#include <optional>

#include "common/os/clock.hpp"
#include "common/records/records.hpp"

namespace foldpost {

/// What each validator is checking. The first works alone for as long as its checks are quick, so
/// that each system is loaded once. Any thread may call it.
class RunningChecks {
 public:
  static constexpr std::size_t kValidators = 4;
  static constexpr Duration kSlow = 2s;

  explicit RunningChecks(const os::Clock& clock) : clock_(clock) {}

  void begin(std::size_t validator, const ProjectId& project);
  void end(std::size_t validator);

  /// Whether each validator before this one is in a slow check.
  [[nodiscard]] bool is_needed(std::size_t validator) const;
  /// The others leave these alone, or a project whose checks all hang would take every validator.
  [[nodiscard]] std::vector<ProjectId> projects() const;

 private:
  struct Running {
    ProjectId project;
    Instant since;
  };

  const os::Clock& clock_;
  mutable std::mutex mutex_;
  std::array<std::optional<Running>, kValidators> running_;
};

}  // namespace foldpost
