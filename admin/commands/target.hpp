#pragma once

#include "admin/reports/budget_reports.hpp"
#include "admin/reports/reports.hpp"
#include "common/program/command_line.hpp"

namespace foldpost {

/// The server that a command is for, and how its answer is printed.
struct Target {
  static constexpr auto kServerHelp = "The server's folder or, with a staff key, its name";

  fs::path server;
  bool json = false;

  Command with_json(Command command) {
    return command.flag("--json", json, "Print one JSON object");
  }
  Command on_server(Command command) {
    return with_json(command.required("--server SRV", server, kServerHelp));
  }
  [[nodiscard]] StaffClient connect() const { return StaffClient(server); }
  void show(const auto& report) const { json ? fmt::println("{}", encode(report)) : print(report); }
};

}  // namespace foldpost
