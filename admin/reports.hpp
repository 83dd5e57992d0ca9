#pragma once

// What the commands print for people.

#include "admin/backup/backup.hpp"
#include "admin/project_export.hpp"

namespace foldpost {

void print(const ServerStatus& status);
void print(const ProjectStatus& project);
void print(const ExportSummary& summary);
void print(const AuditReport& report);
void print(const TicketReport& ticket);
/// `done` is "Backed up" or "Restored".
void print(std::string_view done, const BackupSummary& summary);

}  // namespace foldpost
