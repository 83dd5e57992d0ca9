#include "admin/staff/staff_client.hpp"

#include "common/link/download.hpp"
#include "common/os/clock.hpp"
#include "common/os/event.hpp"

namespace foldpost {
namespace {

constexpr Duration kLongestPause = 1s;
constexpr Duration kLongestRetrying = 60s;

}  // namespace

void StaffClient::require_projects() const {
  if (connection_->role() != Role::work) {
    throw BadInput("{} is a collector, and projects live on work servers", connection_->name());
  }
}

std::string StaffClient::send(net::Call call) {
  if (!call.sink) call.max_reply_bytes = kMaxStaffMessageBytes;
  const os::Clock& clock = os::real_clock();
  for (const Instant began = clock.steady();;) {
    try {
      return connection_->send(call);
    } catch (const HttpError& reply) {
      // A server asks for a moment just after a start, and while it heals a file.
      if (!reply.retry_after || call.source || clock.steady() - began > kLongestRetrying) throw;
      os::pause_for(std::min(*reply.retry_after, kLongestPause), {});
    }
  }
}

std::string StaffClient::project_route(std::string_view route, const std::string& name,
                                       const auto&... more) const {
  require_projects();
  check_identifier("the project's name", name);
  return fmt::format(fmt::runtime(route), name, more...);
}

std::string StaffClient::group_route(const std::string& name) const {
  require_projects();
  check_identifier("a group's name", name);
  return fmt::format(route::kBudget, name);
}

ServerStatus StaffClient::status() {
  return get<ServerStatus>(route::kStatus);
}

AuditReport StaffClient::audit() {
  return get<AuditReport>(route::kAudit);
}

TicketReport StaffClient::ticket(const std::string& id) {
  if (trimmed(id).size() != 2 * TicketId::kSize) {
    throw BadInput("'{}' is not a ticket's id: copy all 32 digits from a log or a receipt",
                   printable(id, 80));
  }
  return get<TicketReport>(fmt::format(route::kTicket, TicketId::parse(trimmed(id))));
}

StaffLog StaffClient::staff_log(std::int64_t last) {
  return get<StaffLog>(fmt::format("{}?last={}", route::kStaffLog, last));
}

MaintenanceStatus StaffClient::maintenance() {
  return get<MaintenanceStatus>(route::kMaintenance);
}

MaintenanceStatus StaffClient::change_maintenance(const MaintenanceRequest& request) {
  return ask<MaintenanceStatus>("POST", route::kMaintenance, request);
}

BackupStart StaffClient::start_backup(const BackupQuery& query) {
  return ask<BackupStart>("POST", route::kBackup, query);
}

void StaffClient::end_backup(const BackupEnd& end) {
  send({.method = "POST", .target = route::kBackupEnd, .body = encode(end)});
}

FileList StaffClient::files(int part) {
  return get<FileList>(fmt::format(route::kBackupFiles, part));
}

void StaffClient::stream(const std::string& target, os::AppendFile& file) {
  send({.target = target,
        .sink = [&](std::string_view bytes) { file.append(bytes); },
        .max_reply_bytes = kGiB * kMiB});
}

ProjectStatus StaffClient::project(const std::string& name) {
  return get<ProjectStatus>(project_route(route::kProject, name));
}

ProjectStatus StaffClient::add_project(const ProjectSpec& project) {
  return ask<ProjectStatus>("POST", route::kProjects, project);
}

ProjectStatus StaffClient::change_project(const std::string& name, const ProjectChange& change) {
  return ask<ProjectStatus>("PATCH", project_route(route::kProject, name), change);
}

BudgetReport StaffClient::budgets() {
  require_projects();
  return get<BudgetReport>(route::kBudgets);
}

BudgetReport StaffClient::change_group(const std::string& name, const GroupChange& change) {
  return ask<BudgetReport>("PATCH", group_route(name), change);
}

BudgetReport StaffClient::remove_group(const std::string& name) {
  return decode<BudgetReport>(send({.method = "DELETE", .target = group_route(name)}));
}

HostList StaffClient::hosts(const HostQuery& query) {
  require_projects();
  return ask<HostList>("POST", route::kHosts, query);
}

HostList StaffClient::drain(const DrainRequest& request) {
  require_projects();
  return ask<HostList>("POST", route::kDrains, request);
}

ReleaseReply StaffClient::release(const ReleaseRequest& request) {
  require_projects();
  return ask<ReleaseReply>("POST", route::kReleases, request);
}

DonorList StaffClient::donors(const DonorQuery& query) {
  return ask<DonorList>("POST", route::kDonors, query);
}

DonorReply StaffClient::donor(const PublicKey& key) {
  return get<DonorReply>(fmt::format(route::kDonor, key));
}

TeamReply StaffClient::team(std::int64_t number) {
  return get<TeamReply>(fmt::format(route::kTeam, number));
}

TeamReply StaffClient::change_team(const TeamChange& change) {
  return ask<TeamReply>("POST", route::kTeams,
                        Signed<TeamChange>::sign(change, connection_->key()).envelope());
}

ProjectStatus StaffClient::add_runs(const std::string& project, const RunAddition& addition) {
  return ask<ProjectStatus>("POST", project_route(route::kRuns, project), addition);
}

ProjectStatus StaffClient::extend(const std::string& project, const Extension& extension) {
  return ask<ProjectStatus>("POST", project_route(route::kExtensions, project), extension);
}

TrajectoryList StaffClient::trajectories(const std::string& project, std::int64_t run,
                                         std::int64_t clone, std::optional<Time> since) {
  return get<TrajectoryList>(
      project_route(route::kTrajectories, project) + fmt::format("?run={}&clone={}", run, clone) +
      (since ? fmt::format("&since={}", since->time_since_epoch().count()) : ""));
}

void StaffClient::note_export(const std::string& project, std::int64_t units) {
  ask<ExportNote>("PUT", project_route(route::kExport, project), ExportNote{.units = units});
}

ProjectContents StaffClient::contents(const std::string& project) {
  return get<ProjectContents>(project_route(route::kContents, project));
}

ProjectContents StaffClient::remove_project(const std::string& project, bool discard) {
  return decode<ProjectContents>(
      send({.method = "DELETE",
            .target = project_route(route::kProject, project) + (discard ? "?discard=1" : "")}));
}

TrajectoryList StaffClient::change_trajectory(const std::string& project, std::int64_t run,
                                              std::int64_t clone, const TrajectoryChange& change) {
  return ask<TrajectoryList>("PATCH", project_route(route::kTrajectory, project, run, clone),
                             change);
}

ArchiveReply StaffClient::archive(const std::string& project, const ArchiveRequest& request) {
  return ask<ArchiveReply>("POST", project_route(route::kArchive, project), request);
}

TrajectoryPage StaffClient::trajectory(const std::string& project, std::int64_t run,
                                       std::int64_t clone, std::int64_t gen) {
  TrajectoryPage whole;
  for (;;) {
    auto page = get<TrajectoryPage>(fmt::format(route::kTrajectory, project, run, clone) +
                                    fmt::format("?gen={}", gen + std::ssize(whole.units)));
    whole.run = std::move(page.run);
    whole.failures = std::move(page.failures);
    if (page.units.empty()) return whole;
    whole.units.append_range(page.units);
  }
}

void StaffClient::upload(const fs::path& path, const FileRef& file) {
  send(net::upload_call(fmt::format(route::kStaffBlob, file.sha256), os::ReadableFile(path)));
}

void StaffClient::download(const FileRef& file, const fs::path& path) {
  try {
    foldpost::download(file, path, os::real_disk(), [this](const net::Call& call) { send(call); });
  } catch (const HttpError& failure) {
    throw Error("cannot get a {} file ({}): 'foldpost audit' says whose it is", file.name,
                failure.what());
  }
}

}  // namespace foldpost
