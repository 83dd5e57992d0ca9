#pragma once

#include "admin/reports/reports.hpp"
#include "common/program/command_line.hpp"

namespace foldpost {

/// The server that a command is for, and how its answer is printed.
struct Target {
  static constexpr auto kServerHelp = "The server's folder or, with a staff key, its name";

  fs::path server;
  bool json = false;
  bool has_shown = false;

  Command with_json(Command& parent, const char* name, const char* purpose,
                    const std::string& example) {
    return parent.command(name, purpose, example).flag("--json", json, "Print one JSON object");
  }
  Command on_server(Command& parent, const char* name, const char* purpose,
                    const std::string& example) {
    return with_json(parent, name, purpose, example).required("--server SRV", server, kServerHelp);
  }
  [[nodiscard]] StaffClient connect() const { return StaffClient(server); }
  /// `words` are for its `print`.
  void show(const auto& report, const auto&... words) {
    json ? fmt::println("{}", encode(report)) : print(words..., report);
    has_shown = true;
  }
  /// There is only ever one JSON object, and a report says itself what went wrong.
  void show_failure(const std::string& cause) const {
    if (json && !has_shown)
      fmt::println("{}",
                   encode(std::map<std::string, std::string>{{"error", printable(cause, 4000)}}));
  }
};

void define_network_commands(Command program);
void define_server_commands(Command program, Target& target);
void define_staff_commands(Command program, Target& target);
void define_project_commands(Command program, Target& target);
void define_budget_commands(Command program, Target& target);
void define_host_commands(Command program, Target& target);
void define_donor_commands(Command program, Target& target);
void define_team_commands(Command program, Target& target);
/// Status, ticket, audit and drain.
void define_upkeep_commands(Command program, Target& target);
void define_backup_commands(Command program, Target& target);

}  // namespace foldpost
