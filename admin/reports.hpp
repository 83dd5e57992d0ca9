#pragma once

// What the commands print for people.

#include "admin/project_export.hpp"

namespace foldpost {

void print(const ServerStatus& status);
void print(const ProjectStatus& project);
void print(const ExportSummary& summary);
void print(const AuditReport& report);

}  // namespace foldpost
