#pragma once

// The staff's messages for looking after a server: drains, backups, and who did what.

#include "common/protocol/messages.hpp"

namespace foldpost {

namespace route {
inline constexpr auto kMaintenance = "/v1/staff/maintenance";
inline constexpr auto kStaffLog = "/v1/staff/log";
inline constexpr auto kBackup = "/v1/staff/backup";
inline constexpr auto kBackupEnd = "/v1/staff/backup/end";
inline constexpr auto kBackupDatabase = "/v1/staff/backup/database";
inline constexpr auto kBackupFiles = "/v1/staff/backup/files/{}";
}  // namespace route

struct MaintenanceRequest {
  /// False ends a drain.
  bool drain = true;
  /// Even if no other server can take its results.
  std::optional<bool> force;
};

struct MaintenanceStatus {
  std::string server;
  bool drained = false;
  /// Drained, with nothing left to wait for.
  bool ready = false;
  std::vector<std::string> waiting_for;
  /// What volunteers will go without while it is away.
  std::vector<std::string> cautions;
};

struct StaffAction {
  Time at;
  std::string who;
  PublicKey key;
  std::string action;
};

struct StaffLog {
  static constexpr std::int64_t kMaxActions = 10'000;

  /// Oldest first.
  std::vector<StaffAction> actions;
};

struct BackupQuery {
  /// The last entry of the journal in the backup that is to be brought up to date.
  std::optional<Cursor> earlier;
};

struct BackupStart {
  /// Whether the journal has the entry that was asked about.
  bool continues = true;
  std::optional<Cursor> journal;
  /// What may leave the server's folder, by name.
  std::map<std::string, std::string> files;
  /// The server's time. Empty while it lacks files, as a backup could not then stand in for the
  /// second copies.
  std::optional<Time> began_at;
  /// The one that has the results, unless they are in a store. A backup on it frees no copy.
  std::optional<std::string> file_system;
};

struct BackupEnd {
  Time began_at;
};

struct FileList {
  std::vector<Hash> files;
};

}  // namespace foldpost
