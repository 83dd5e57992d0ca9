#pragma once

// What every server shows of a project. docs/developers/formats.md specifies the records; they are
// permanent.

#include "common/records/records.hpp"

namespace foldpost {

/// A held project has failed on several devices, and passed on none.
enum class ProjectStage : std::uint8_t {
  running,
  paused,
  stopped,
  held,
  complete,
  removed,
  unknown
};
BOOST_DESCRIBE_ENUM(ProjectStage, running, paused, stopped, held, complete, removed)

/// A whole unit of the project's largest system.
struct UnitTerms {
  std::int64_t atoms = 0;
  std::int64_t steps = 0;
  /// Before any bonus.
  std::int64_t points = 0;
  /// On the reference GPU.
  Duration time{};
  Duration deadline{};
};

struct ProjectProgress {
  static constexpr std::int64_t kDaysKept = 60;

  std::int64_t trajectories = 0;
  /// Those that were stopped or set aside. Their steps count as ending where they are.
  std::int64_t cut_short = 0;
  std::int64_t steps_done = 0;
  std::int64_t steps_total = 0;
  std::optional<double> ns_total;
  /// At the last day's pace.
  std::optional<Duration> time_left;
  /// The steps done by the end of each of the days before the note's, oldest first.
  std::vector<std::int64_t> earlier_days;

  /// Rounded down, so that only a complete project has 100.
  [[nodiscard]] std::int64_t percent_of(std::int64_t steps) const {
    if (steps >= steps_total) return steps_total > 0 ? 100 : 0;
    return static_cast<std::int64_t>(100 * static_cast<double>(steps) /
                                     static_cast<double>(steps_total));
  }
  [[nodiscard]] std::int64_t percent() const { return percent_of(steps_done); }
};

struct ProjectDetails {
  std::string name;
  Time added_at;
  /// Empty if it is unbudgeted.
  std::optional<std::string> group;
  ProjectStage stage = ProjectStage::running;
  UnitTerms unit;
  ProjectProgress progress;
  /// The hash of a ProjectPicture.
  std::optional<Hash> picture;
};

/// Signed by the project's origin.
struct ProjectNote {
  static constexpr std::string_view kRecord = "project-note";

  ProjectId project;
  std::string origin;
  std::optional<std::string> description;
  std::optional<std::string> cause;
  /// Of several, the latest stands.
  Time noted_at;
  /// Empty in a note of release 0.2.0 or earlier.
  std::optional<ProjectDetails> details;
};

/// A molecule, seen from its broadest side. It counts only if a note names it.
struct ProjectPicture {
  static constexpr std::string_view kRecord = "project-picture";

  /// Each has x, y and the height towards the eye of one point after another, in tenths of an
  /// ångström. These are the backbones.
  std::vector<std::vector<std::int64_t>> chains;
  /// The same for single atoms, by element.
  std::map<std::string, std::vector<std::int64_t>> atoms;
};

}  // namespace foldpost
