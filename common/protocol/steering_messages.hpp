#pragma once

// How staff change a project that is running, and free its disk.

#include "common/protocol/project.hpp"

namespace foldpost {

namespace route {
inline constexpr auto kRuns = "/v1/staff/projects/{}/runs";
inline constexpr auto kExtensions = "/v1/staff/projects/{}/extensions";
inline constexpr auto kTrajectories = "/v1/staff/projects/{}/trajectories";
inline constexpr auto kArchive = "/v1/staff/projects/{}/archive";
inline constexpr auto kExport = "/v1/staff/projects/{}/export";
inline constexpr auto kContents = "/v1/staff/projects/{}/contents";
}  // namespace route

struct RunAddition {
  /// Imported, with their files uploaded.
  std::vector<RunSpec> runs;
  /// Without them, the project's.
  std::optional<std::int64_t> clones;
  std::optional<std::int64_t> gens;
};

struct Extension {
  /// How many more.
  std::int64_t gens = 0;
  /// Without it, every run.
  std::optional<std::int64_t> run;
};

struct TrajectoryChange {
  /// Otherwise it is restarted.
  bool stop = false;
  /// For the restart's first unit.
  std::optional<bool> new_velocities;
};

enum class Halt : std::uint8_t { stopped, set_aside };
BOOST_DESCRIBE_ENUM(Halt, stopped, set_aside)

struct TrajectoryStatus {
  std::int64_t run = 0;
  std::int64_t clone = 0;
  /// The units that have been used.
  std::int64_t gens = 0;
  std::int64_t step = 0;
  /// Where it is to end, if it is not halted.
  std::int64_t last_step = 0;
  /// The hash of its latest state.
  Hash head;
  bool is_out = false;
  std::optional<Halt> halted;
  std::int64_t failures = 0;
  /// When one of its used units last got a new verdict.
  std::optional<Time> revised_at;
};

struct TrajectoryList {
  /// In order, from the run and clone that the query names. An empty list is the end.
  std::vector<TrajectoryStatus> trajectories;
  /// By the server's clock.
  std::optional<Time> listed_at;
};

/// The latest export of a whole project. The server fills in all but `units`.
struct ExportNote {
  std::int64_t units = 0;
  std::optional<Time> at;
  std::optional<std::string> by;
};

/// What removing a project takes away.
struct ProjectContents {
  std::string name;
  std::int64_t trajectories = 0;
  std::int64_t units = 0;
  std::int64_t units_out = 0;
  std::int64_t bytes = 0;
  std::optional<ExportNote> latest_export;
  bool is_removed = false;

  [[nodiscard]] std::int64_t units_not_exported() const {
    return std::max<std::int64_t>(units - latest_export.value_or(ExportNote()).units, 0);
  }
};

struct ArchiveRequest {
  static constexpr std::size_t kMaxFiles = 200;

  std::vector<ResultFile> files;
};

struct ArchiveReply {
  std::int64_t files = 0;
  std::int64_t bytes = 0;
};

}  // namespace foldpost
