#include "admin/staff/staff_client.hpp"

#include "common/link/download.hpp"
#include "common/os/clock.hpp"
#include "common/os/event.hpp"

namespace foldpost {
namespace {

constexpr Duration kLongestPause = 1s;
constexpr Duration kLongestRetrying = 60s;

std::string in_path(const std::string& project) {
  check_identifier("the project's name", project);
  return project;
}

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
    } catch (const net::HttpError& reply) {
      // Just after a start, a server asks for a moment before it changes a team or a flag.
      if (!reply.retry_after || call.source || clock.steady() - began > kLongestRetrying) throw;
      os::pause_for(std::min(*reply.retry_after, kLongestPause), {});
    }
  }
}

std::string StaffClient::send_to_work_server(net::Call call) {
  require_projects();
  return send(std::move(call));
}

ServerStatus StaffClient::status() {
  return decode<ServerStatus>(send({.target = route::kStatus}));
}

AuditReport StaffClient::audit() {
  return decode<AuditReport>(send({.target = route::kAudit}));
}

TicketReport StaffClient::ticket(const std::string& id) {
  if (trimmed(id).size() != 2 * TicketId::kSize) {
    throw BadInput("'{}' is not a ticket's id: copy all 32 digits from a log or a receipt",
                   printable(id, 80));
  }
  return decode<TicketReport>(
      send({.target = fmt::format(route::kTicket, TicketId::parse(trimmed(id)))}));
}

StaffLog StaffClient::staff_log(std::int64_t last) {
  return decode<StaffLog>(send({.target = fmt::format("{}?last={}", route::kStaffLog, last)}));
}

MaintenanceStatus StaffClient::maintenance() {
  return decode<MaintenanceStatus>(send({.target = route::kMaintenance}));
}

MaintenanceStatus StaffClient::change_maintenance(const MaintenanceRequest& request) {
  return decode<MaintenanceStatus>(
      send({.method = "POST", .target = route::kMaintenance, .body = encode(request)}));
}

BackupStart StaffClient::start_backup(const BackupQuery& query) {
  return decode<BackupStart>(
      send({.method = "POST", .target = route::kBackup, .body = encode(query)}));
}

FileList StaffClient::files(int part) {
  return decode<FileList>(send({.target = fmt::format(route::kBackupFiles, part)}));
}

void StaffClient::stream(const std::string& target, os::AppendFile& file) {
  send({.target = target,
        .sink = [&](std::string_view bytes) { file.append(bytes); },
        .max_reply_bytes = kGiB * kMiB});
}

ProjectStatus StaffClient::project(const std::string& name) {
  return decode<ProjectStatus>(
      send_to_work_server({.target = fmt::format(route::kProject, in_path(name))}));
}

ProjectStatus StaffClient::add_project(const ProjectSpec& project) {
  return decode<ProjectStatus>(
      send({.method = "POST", .target = route::kProjects, .body = encode(project)}));
}

ProjectStatus StaffClient::change_project(const std::string& name, const ProjectChange& change) {
  return decode<ProjectStatus>(
      send_to_work_server({.method = "PATCH",
                           .target = fmt::format(route::kProject, in_path(name)),
                           .body = encode(change)}));
}

BudgetReport StaffClient::budgets() {
  return decode<BudgetReport>(send_to_work_server({.target = route::kBudgets}));
}

BudgetReport StaffClient::change_group(const std::string& name, const GroupChange& change) {
  check_identifier("a group's name", name);
  return decode<BudgetReport>(send_to_work_server(
      {.method = "PATCH", .target = fmt::format(route::kBudget, name), .body = encode(change)}));
}

BudgetReport StaffClient::remove_group(const std::string& name) {
  check_identifier("a group's name", name);
  return decode<BudgetReport>(
      send_to_work_server({.method = "DELETE", .target = fmt::format(route::kBudget, name)}));
}

HostList StaffClient::hosts(const HostQuery& query) {
  return decode<HostList>(
      send_to_work_server({.method = "POST", .target = route::kHosts, .body = encode(query)}));
}

HostList StaffClient::drain(const DrainRequest& request) {
  return decode<HostList>(
      send_to_work_server({.method = "POST", .target = route::kDrains, .body = encode(request)}));
}

DonorList StaffClient::donors(const DonorQuery& query) {
  return decode<DonorList>(
      send({.method = "POST", .target = route::kDonors, .body = encode(query)}));
}

DonorReply StaffClient::donor(const PublicKey& key) {
  return decode<DonorReply>(send({.target = fmt::format(route::kDonor, key)}));
}

TeamReply StaffClient::team(std::int64_t number) {
  return decode<TeamReply>(send({.target = fmt::format(route::kTeam, number)}));
}

TeamReply StaffClient::change_team(const TeamChange& change) {
  return decode<TeamReply>(send_signed(route::kTeams, change));
}

ProjectStatus StaffClient::add_runs(const std::string& project, const RunAddition& addition) {
  return decode<ProjectStatus>(
      send_to_work_server({.method = "POST",
                           .target = fmt::format(route::kRuns, in_path(project)),
                           .body = encode(addition)}));
}

ProjectStatus StaffClient::extend(const std::string& project, const Extension& extension) {
  return decode<ProjectStatus>(
      send_to_work_server({.method = "POST",
                           .target = fmt::format(route::kExtensions, in_path(project)),
                           .body = encode(extension)}));
}

std::vector<TrajectoryStatus> StaffClient::trajectories(const std::string& project) {
  std::vector<TrajectoryStatus> all;
  for (;;) {
    const std::string from =
        all.empty() ? "?run=0&clone=0"
                    : fmt::format("?run={}&clone={}", all.back().run, all.back().clone + 1);
    const auto page = decode<TrajectoryList>(send_to_work_server(
        {.target = fmt::format(route::kTrajectories, in_path(project)) + from}));
    if (page.trajectories.empty()) return all;
    all.append_range(page.trajectories);
  }
}

TrajectoryList StaffClient::change_trajectory(const std::string& project, std::int64_t run,
                                              std::int64_t clone, const TrajectoryChange& change) {
  return decode<TrajectoryList>(
      send_to_work_server({.method = "PATCH",
                           .target = fmt::format(route::kTrajectory, in_path(project), run, clone),
                           .body = encode(change)}));
}

ArchiveReply StaffClient::archive(const std::string& project, const ArchiveRequest& request) {
  return decode<ArchiveReply>(
      send_to_work_server({.method = "POST",
                           .target = fmt::format(route::kArchive, in_path(project)),
                           .body = encode(request)}));
}

TrajectoryPage StaffClient::trajectory(const std::string& project, std::int64_t run,
                                       std::int64_t clone, std::int64_t gen) {
  TrajectoryPage whole;
  for (;;) {
    auto page = decode<TrajectoryPage>(
        send({.target = fmt::format(route::kTrajectory, project, run, clone) +
                        fmt::format("?gen={}", gen + std::ssize(whole.units))}));
    whole.run = std::move(page.run);
    whole.failures = std::move(page.failures);
    if (page.units.empty()) return whole;
    whole.units.append_range(page.units);
  }
}

void StaffClient::upload(const fs::path& path, const FileRef& file) {
  const os::ReadableFile source(path);
  std::int64_t sent = 0;
  send({.method = "PUT",
        .target = fmt::format(route::kStaffBlob, file.sha256),
        .source =
            [&](std::span<char> buffer) {
              const auto piece = source.read(sent, buffer);
              sent += std::ssize(piece);
              return piece.size();
            },
        .source_size = file.size});
}

void StaffClient::download(const FileRef& file, const fs::path& path) {
  try {
    foldpost::download(file, path, os::real_disk(), [this](const net::Call& call) { send(call); });
  } catch (const net::HttpError& failure) {
    throw Error("cannot get a {} file ({}): 'foldpost audit' says whose it is", file.name,
                failure.what());
  }
}

}  // namespace foldpost
