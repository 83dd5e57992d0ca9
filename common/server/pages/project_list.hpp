#pragma once

#include "common/server/pages/page.hpp"

namespace foldpost::web {

/// A project as lists show it. Text that is not known is empty.
struct ProjectSummary {
  ProjectId id;
  std::string name;
  std::string link;
  std::string picture;
  std::string cause;
  std::string description;
  /// "Running", "Paused"...
  std::string stage;
  bool is_running = false;
  /// It has not been removed, nor has its server been retired.
  bool is_current = true;
  std::optional<std::int64_t> percent;
  stats::Score score;
  std::int64_t recent_points = 0;
};

/// Sums projects up as of when it was made.
class ProjectSummarizer {
 public:
  explicit ProjectSummarizer(const Site& site);

  ProjectSummary operator()(const stats::ProjectCatalog& projects,
                            const stats::ProjectCard& project) const;

 private:
  /// By name. A note cannot say that its own server has stopped.
  std::set<std::string> retired_;
  std::set<std::string> out_of_service_;
};

/// Those that are running first, and among them the busiest of the last week.
std::vector<ProjectSummary> list_projects(const Site& site);
/// For its CSV.
Table table_of_projects(std::vector<ProjectSummary> projects);

}  // namespace foldpost::web
