#pragma once

#include "admin/staff/staff_connection.hpp"
#include "common/protocol/budget_messages.hpp"
#include "common/protocol/staff_messages.hpp"
#include "common/protocol/steering_messages.hpp"
#include "common/protocol/upkeep_messages.hpp"
#include "common/records/donor_flags.hpp"
#include "common/records/teams.hpp"

namespace foldpost {

/// A running server's staff API. Failures throw.
class StaffClient {
 public:
  /// See StaffConnection::to.
  explicit StaffClient(const std::optional<fs::path>& server)
      : connection_(StaffConnection::to(server)) {}

  /// The one that the key is limited to.
  [[nodiscard]] std::optional<std::string> group() const { return connection_->group(); }

  /// Throws unless it is a work server.
  void require_projects() const;

  ServerStatus status();
  AuditReport audit();
  TicketReport ticket(const std::string& id);
  StaffLog staff_log(std::int64_t last);
  MaintenanceStatus maintenance();
  MaintenanceStatus change_maintenance(const MaintenanceRequest& request);

  ProjectStatus project(const std::string& name);
  ProjectStatus add_project(const ProjectSpec& project);
  ProjectStatus change_project(const std::string& name, const ProjectChange& change);
  ProjectStatus add_runs(const std::string& project, const RunAddition& addition);
  ProjectStatus extend(const std::string& project, const Extension& extension);
  /// One page, from that run and clone on. With `since`, only those that have had a failure, or a
  /// unit used then or later.
  TrajectoryList trajectories(const std::string& project, std::int64_t run, std::int64_t clone,
                              std::optional<Time> since);
  void note_export(const std::string& project, std::int64_t units);
  ProjectContents contents(const std::string& project);
  /// Unless `discard` is set, it must have been exported.
  ProjectContents remove_project(const std::string& project, bool discard);
  /// With all its units so far, from `gen` on.
  TrajectoryPage trajectory(const std::string& project, std::int64_t run, std::int64_t clone,
                            std::int64_t gen = 0);
  TrajectoryList change_trajectory(const std::string& project, std::int64_t run, std::int64_t clone,
                                   const TrajectoryChange& change);
  ArchiveReply archive(const std::string& project, const ArchiveRequest& request);

  BudgetReport budgets();
  BudgetReport change_group(const std::string& name, const GroupChange& change);
  BudgetReport remove_group(const std::string& name);
  HostList hosts(const HostQuery& query);
  /// Gives the host's devices.
  HostList drain(const DrainRequest& request);
  ReleaseReply release(const ReleaseRequest& request);

  DonorList donors(const DonorQuery& query);
  DonorReply donor(const PublicKey& key);
  /// Signs a Hide or a Cancel.
  template <class Record>
  DonorReply flag(const Record& record) {
    return ask<DonorReply>("POST", route::kFlags,
                           Signed<Record>::sign(record, connection_->key()).envelope());
  }
  TeamReply team(std::int64_t number);
  TeamReply change_team(const TeamChange& change);

  void upload(const fs::path& path, const FileRef& file);
  void download(const FileRef& file, const fs::path& path);

  BackupStart start_backup(const BackupQuery& query);
  void end_backup(const BackupEnd& end);
  FileList files(int part);
  /// Appends whatever is at `target` to `file`.
  void stream(const std::string& target, os::AppendFile& file);

 private:
  std::string send(net::Call call);
  template <class Reply>
  Reply get(std::string target) {
    return decode<Reply>(send({.target = std::move(target)}));
  }
  template <class Reply>
  Reply ask(const char* method, const std::string& target, const auto& message) {
    return decode<Reply>(send({.method = method, .target = target, .body = encode(message)}));
  }
  /// These also require a work server.
  [[nodiscard]] std::string project_route(std::string_view route, const std::string& name,
                                          const auto&... more) const;
  [[nodiscard]] std::string group_route(const std::string& name) const;

  std::unique_ptr<StaffConnection> connection_;
};

}  // namespace foldpost
