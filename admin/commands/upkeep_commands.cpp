#include <fmt/ranges.h>

#include "admin/commands/commands.hpp"
#include "common/os/clock.hpp"

namespace foldpost {
namespace {

struct DrainOptions {
  Duration timeout = 10min;
  bool force = false;
  bool cancel = false;
};

void audit_server(Target& target) {
  const AuditReport report = target.connect().audit();
  target.show(report);
  if (report.problem_count > 0)
    throw Error("the audit found {}", count_of(report.problem_count, "problem"));
}

void drain_server(Target& target, const DrainOptions& given) {
  const auto& [timeout, force, cancel] = given;
  StaffClient server = target.connect();
  const Instant until = os::real_clock().steady() + timeout;
  MaintenanceStatus status = server.change_maintenance({.drain = !cancel, .force = force});
  for (std::vector<std::string> said;
       status.drained && !status.ready && os::real_clock().steady() < until;) {
    if (std::exchange(said, status.waiting_for) != status.waiting_for) {
      fmt::println(stderr, "Waiting for {}...", fmt::join(said, ", and for "));
    }
    os::pause_for(500ms, {});
    status = server.maintenance();
  }
  target.show(status);
  if (cancel || status.ready) return;
  if (!status.drained) throw Error("the drain was ended meanwhile, by a restart or by --cancel");
  throw Error(
      "after {}, {} still waits for {}: run this again, or stop it anyway, which loses nothing",
      describe(timeout), status.server, fmt::join(status.waiting_for, ", and for "));
}

void finish_copy(Target& target, std::string_view done, const BackupSummary& summary) {
  target.show(summary, done);
  if (summary.damaged.empty()) return;
  throw Error(
      "all is copied but {} that did not match their hashes: 'foldpost audit' says whose they "
      "are",
      count_of(std::ssize(summary.damaged), "file"));
}

}  // namespace

void define_upkeep_commands(Command program, Target& target) {
  auto& any_server = program.keep<std::optional<fs::path>>();
  auto& ticket = program.keep<std::string>();
  auto& drain = program.keep<DrainOptions>();
  target
      .with_json(program, "status", "Show a server's queues, and how every server is doing",
                 "foldpost status --server alpha")
      .option("--server SRV", any_server,
              fmt::format("{} (default: the first that answers)", Target::kServerHelp))
      .action([&] { target.show(StaffClient(any_server).status()); });
  target
      .on_server(program, "audit", "Check that a server's records, ledger and files agree",
                 "foldpost audit --server alpha")
      .action([&] { audit_server(target); });
  target
      .on_server(program, "ticket", "Show a ticket's receipts, verdict and credit",
                 "foldpost ticket 5f0c6d3e9a1b4c7d8e2f0a1b2c3d4e5f --server alpha")
      .required("ID", ticket, "The ticket's id, from a log or a receipt")
      .action([&] { target.show(target.connect().ticket(ticket)); });
  target
      .on_server(program, "drain",
                 "Hand a server's hosts to the others, and wait until it is ready to stop",
                 "foldpost drain --server alpha")
      .option("--timeout TIME", drain.timeout, "How long to wait, such as 90s or 1h (default 10m)")
      .flag("--force", drain.force, "Even if no other server can take its results")
      .flag("--cancel", drain.cancel, "Put it back in service without a restart")
      .action([&] { drain_server(target, drain); });
}

void define_backup_commands(Command program, Target& target) {
  auto& backup = program.keep<fs::path>();
  auto& verify = program.keep<bool>();
  target
      .on_server(program, "backup",
                 "Copy a server's database and files while it serves; from its folder, its key too",
                 "foldpost backup /backups/alpha --server alpha")
      .required("BACKUP", backup, "A new folder, or an earlier backup to bring up to date")
      .flag("--verify", verify, "Also read the files that the backup has, and replace damaged ones")
      .action([&] { finish_copy(target, "Backed up", back_up(target.server, backup, verify)); });
  target
      .with_json(program, "restore", "Make a server's folder again from a backup",
                 "foldpost restore /backups/alpha --server alpha")
      .required("--server SRV", target.server, "A new folder, or the server's own")
      .required("BACKUP", backup, "The folder that 'foldpost backup' wrote")
      .action([&] { finish_copy(target, "Restored", restore(backup, target.server)); });
}

}  // namespace foldpost
