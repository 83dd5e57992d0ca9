#pragma once

#include "admin/commands/target.hpp"

namespace foldpost {

/// The commands for looking after a server: status, ticket, audit, drain, backup and restore.
class UpkeepCommands {
 public:
  explicit UpkeepCommands(Target& target) : target_(target) {}
  void define(Command program);

 private:
  void define_backups(Command& program);
  void audit() const;
  void drain() const;
  void finish_copy(std::string_view done, const BackupSummary& summary) const;

  Target& target_;
  std::optional<fs::path> any_server_;
  std::string ticket_;
  fs::path backup_;
  bool verify_ = false;
  bool cancel_ = false;
  bool force_ = false;
  Duration timeout_ = 10min;
};

}  // namespace foldpost
