#pragma once

// What the commands print for people.

#include "admin/backup/backup.hpp"
#include "admin/backup/rebuild.hpp"
#include "admin/staff/staff_client.hpp"
#include "common/fleet_simulation/scenario.hpp"
#include "common/protocol/budget_messages.hpp"

namespace foldpost {

struct ProjectList {
  /// Without their runs.
  std::vector<ProjectStatus> projects;
};

/// What a project would be, if it were added.
struct ProjectForecast {
  /// Of the run whose step costs most.
  struct Unit {
    std::int64_t atoms = 0;
    std::int64_t steps = 0;
    /// Empty for an integrator that varies its step.
    std::optional<double> ns;
    /// On the reference GPU.
    double reference_s = 0;
    std::int64_t input_bytes = 0;
    std::int64_t result_bytes = 0;
    std::int64_t credit = 0;
  };

  ProjectSettings settings;
  std::vector<RunFacts> runs;
  std::int64_t units = 0;
  Unit unit;
};

struct StaffList {
  std::vector<StaffEntry> staff;
};

/// "1 trajectory".
std::string count_trajectories(std::int64_t count);

void print(const ServerStatus& status);
void print(const ProjectStatus& project);
void print(const ProjectForecast& forecast);
void print(const ProjectContents& contents);
void print(const ProjectList& list);
void print(const TrajectoryList& list);
void print(const StaffLog& log);
void print(const StaffList& list);
void print(const MaintenanceStatus& status);
void print(const AuditReport& report);
void print(const TicketReport& ticket);
void print(const RebuildSummary& summary);
/// `done` is "Backed up" or "Restored".
void print(std::string_view done, const BackupSummary& summary);

// What the budget and host commands print for people.

void print(const BudgetReport& report);
/// A mistyped name would otherwise take a share unnoticed.
void point_out_new_group(const BudgetReport& before, const std::string& group);
void print(const HostList& hosts);
void print(const ReleaseReply& reply);
void print(const simulation::Figures& figures);

}  // namespace foldpost
