#pragma once

// What the commands print for people.

#include "admin/backup/backup.hpp"
#include "admin/staff/staff_client.hpp"

namespace foldpost {

struct ProjectList {
  /// Without their runs.
  std::vector<ProjectStatus> projects;
};
FOLDPOST_FIELDS(ProjectList, projects)

struct StaffList {
  std::vector<StaffEntry> staff;
};
FOLDPOST_FIELDS(StaffList, staff)

/// "1 trajectory".
std::string count_trajectories(std::int64_t count);

void print(const ServerStatus& status);
void print(const ProjectStatus& project);
void print(const ProjectList& list);
void print(const TrajectoryList& list);
void print(const StaffLog& log);
void print(const StaffList& list);
void print(const MaintenanceStatus& status);
void print(const AuditReport& report);
void print(const TicketReport& ticket);
/// `done` is "Backed up" or "Restored".
void print(std::string_view done, const BackupSummary& summary);

}  // namespace foldpost
