#include "common/server/app/serve.hpp"

#include <spdlog/spdlog.h>

#include "common/os/shutdown.hpp"
#include "common/program/command_line.hpp"
#include "common/server/app/replica.hpp"
#include "common/server/database/postgres_tools.hpp"

namespace foldpost {
namespace {

std::string program_of(Role role) {
  return fmt::format("foldpost-{}", name_of(role));
}

/// A process with no shared store cannot be a replica. The lock may be that of its own last run.
void wait_for_lead(const ServerFolder& folder, const std::stop_token& stop) {
  spdlog::warn("another process leads {} on this database: waiting for it to end",
               folder.settings.name);
  os::pause_for(2 * Election::kLongestSilence, stop);
  if (stop.stop_requested()) return;
  throw Error(
      "another process is serving {} on this database: stop it or, to run several, give all the "
      "same 'store' in server.toml",
      folder.settings.name);
}

void serve_by_election(const ServerFolder& folder, const ServerProgram& server, os::Disk& disk,
                       const std::stop_token& shutdown) {
  wait_while_starting(folder.settings.database.value_or(""), shutdown);
  Election election(folder);
  for (bool is_first = true; !shutdown.stop_requested(); is_first = false) {
    const Election::Mandate mandate = election.mandate();
    std::stop_source end;
    const auto stop = [&end] { end.request_stop(); };
    const std::stop_callback on_shutdown(shutdown, stop);
    const std::stop_callback on_change(mandate.ended, stop);
    try {
      if (mandate.term) {
        if (!is_first) spdlog::info("taking the lead of {}", folder.settings.name);
        server.lead({.folder = folder,
                     .disk = disk,
                     .stop = end.get_token(),
                     .term = mandate.term,
                     .election = &election});
      } else if (folder.settings.store) {
        serve_as_replica(folder, disk, election, server.assist, end.get_token());
      } else {
        wait_for_lead(folder, end.get_token());
      }
    } catch (const DatabaseError& failure) {
      if (is_first && !mandate.ended.stop_requested()) throw;
      spdlog::error("cannot take the lead yet: {}", failure.what());
      os::pause_for(1s, end.get_token());
    }
  }
}

void serve(const fs::path& path, const ServerProgram& server, bool only_checks, os::Disk& disk) {
  const os::Shutdown shutdown;
  const std::stop_callback say_so(shutdown.token(), [] { spdlog::info("stopping"); });
  const ServerFolder folder = ServerFolder::open(path);
  if (folder.settings.role != server.role) {
    throw BadInput("{} has the role '{}': run it with {}", path, name_of(folder.settings.role),
                   program_of(folder.settings.role));
  }
  const auto lock = take_folder(folder);
  if (only_checks) {
    server.only_check(folder, shutdown.token());
    return;
  }
  if (!folder.settings.database) {
    server.lead({.folder = folder, .disk = disk, .stop = shutdown.token()});
    return;
  }
  try {
    serve_by_election(folder, server, disk, shutdown.token());
  } catch (const DatabaseError& failure) {
    throw Error("{}: check that it is running, and the setting 'database' in server.toml",
                failure.what());
  }
}

}  // namespace

int server_main(const ServerProgram& server, std::span<char*> arguments, os::Disk& disk) {
  const Role role = server.role;
  fs::path path;
  bool only_checks = false;
  const ProgramInfo info{
      .name = program_of(role),
      .purpose =
          role == Role::work
              ? "A Foldpost work server: issues its projects' units, and validates their results."
              : "A Foldpost collector: credits results while their work server is away, and "
                "forwards them.",
      .example = program_of(role) + " ./my-server"};
  return run_program(info, arguments, [&](Command program) {
    if (server.only_check)
      program.flag("--checks-only", only_checks,
                   "Only check results, for the server that this folder is a copy of");
    program.required("SRV", path, "The folder from 'foldpost server init'").action([&] {
      serve(path, server, only_checks, disk);
    });
  });
}

}  // namespace foldpost
