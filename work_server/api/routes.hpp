#pragma once

// The staff's routes that only a work server has. Each struct is defined in the file of its name.

#include "common/server/admission/admission.hpp"
#include "common/server/database/database.hpp"
#include "common/server/healing/healer.hpp"
#include "common/server/journal/journal.hpp"
#include "common/server/peers/identity.hpp"
#include "common/server/staff/staff_member.hpp"
#include "common/server/store/blob_store.hpp"
#include "work_server/api/project_access.hpp"
#include "work_server/issuing/newcomers.hpp"
#include "work_server/projects/used_units.hpp"
#include "work_server/scheduling/disk_quotas.hpp"
#include "work_server/scheduling/shared_scheduler.hpp"
#include "work_server/steering/project_remover.hpp"

namespace foldpost {

/// Adding and changing projects, and reading their progress and their trajectories.
struct ProjectRoutes {
  const StaffAuth& staff;
  Database& database;
  const BlobStore& blobs;
  net::Workers& disk_workers;
  const ProjectAccess& access;
  const UsedUnits& used;
  const DiskQuotas& quotas;

  void add_to(Router& router) const;

 private:
  Task<Response> post_project(Request& request) const;
  Task<Response> patch_project(Request& request) const;
  Task<Response> get_project(Request& request) const;
  Task<Response> get_trajectory(Request& request) const;
};

/// Adding runs and gens to a project, and stopping and restarting its trajectories.
struct SteeringRoutes {
  const StaffAuth& staff;
  Database& database;
  const BlobStore& blobs;
  net::Workers& disk_workers;
  const ProjectAccess& access;
  const DiskQuotas& quotas;

  void add_to(Router& router) const;

 private:
  Task<Response> post_runs(Request& request) const;
  Task<Response> post_extension(Request& request) const;
  Task<Response> get_trajectories(Request& request) const;
  Task<Response> patch_trajectory(Request& request) const;
};

/// Removing the files of used results once they have been exported.
struct ArchiveRoutes {
  const StaffAuth& staff;
  Database& database;
  BlobStore& blobs;
  net::Workers& disk_workers;
  const ProjectAccess& access;
  Segments& segments;

  void add_to(Router& router) const;

 private:
  Task<Response> post_archive(Request& request) const;
};

/// Removing a project, and knowing whether it has been exported.
struct RemovalRoutes {
  const StaffAuth& staff;
  Database& database;
  net::Workers& disk_workers;
  const ProjectAccess& access;
  const ProjectRemover& remover;

  void add_to(Router& router) const;

 private:
  Task<Response> put_export(Request& request) const;
  Task<Response> get_contents(Request& request) const;
  Task<Response> delete_project(Request& request) const;
};

/// Takes a project's files, before the request that names them.
struct UploadRoute {
  const StaffAuth& staff;
  Admission& admission;
  Database& database;
  BlobStore& blobs;
  os::Disk& disk;
  net::Workers& disk_workers;
  fs::path scratch_folder;
  const DiskQuotas& quotas;

  void add_to(Router& router) const;

 private:
  Task<Response> put_blob(Request& request) const;
};

/// Changing the budget tree, and reading what each group has had.
struct BudgetRoutes {
  const os::Clock& clock;
  const StaffAuth& staff;
  Database& database;
  net::Workers& disk_workers;
  SharedScheduler& scheduler;
  const IssueGate& gate;
  const Steering& steering;

  void add_to(Router& router) const;

 private:
  Task<Response> get_budgets(Request& request) const;
  Task<Response> patch_budget(Request& request) const;
  Task<Response> delete_budget(Request& request) const;
};

/// Listing, draining and resuming hosts.
struct HostRoutes {
  const os::Clock& clock;
  const StaffAuth& staff;
  Database& database;
  SharedScheduler& scheduler;
  const Steering& steering;
  std::int64_t max_tickets_per_host;

  void add_to(Router& router) const;

 private:
  HostList list_hosts(Transaction& tx, const HostQuery& query) const;
  Task<Response> post_hosts(Request& request) const;
  Task<Response> post_drain(Request& request) const;
};

/// Freeing units whose hosts sit on them.
struct ReleaseRoute {
  const StaffAuth& staff;
  Database& database;
  SharedScheduler& scheduler;
  Newcomers& newcomers;

  void add_to(Router& router) const;

 private:
  std::vector<TicketId> tickets_meant(Transaction& tx, const ReleaseRequest& asked) const;
  Task<Response> post_release(Request& request) const;
};

/// Puts on record that a backup has the results, so that collectors may drop their copies.
struct BackupEndRoute {
  const StaffAuth& staff;
  Database& database;
  const BlobStore& blobs;
  net::Workers& disk_workers;
  Healer& healer;
  Segments& segments;
  const Steering& steering;

  void add_to(Router& router) const;

 private:
  Task<Response> post_end(Request& request) const;
};

}  // namespace foldpost
