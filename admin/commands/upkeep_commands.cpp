#include "admin/commands/upkeep_commands.hpp"

#include <fmt/ranges.h>
#include "common/os/clock.hpp"

namespace foldpost {

void UpkeepCommands::define(Command program) {
  target_
      .with_json(program.command("status", "Show a server's queues, and how every server is doing",
                                 "foldpost status --server alpha"))
      .option("--server SRV", any_server_,
              fmt::format("{} (default: the first that answers)", Target::kServerHelp))
      .action([this] { target_.show(StaffClient(any_server_).status()); });
  target_
      .on_server(program.command("audit", "Check that a server's records, ledger and files agree",
                                 "foldpost audit --server alpha"))
      .action([this] { audit(); });
  target_
      .on_server(program.command("ticket", "Show a ticket's receipts, verdict and credit",
                                 "foldpost ticket 5f0c6d3e9a1b4c7d8e2f0a1b2c3d4e5f --server alpha"))
      .required("ID", ticket_, "The ticket's id, from a log or a receipt")
      .action([this] { target_.show(target_.connect().ticket(ticket_)); });
  target_
      .on_server(program.command(
          "drain", "Hand a server's hosts to the others, and wait until it is ready to stop",
          "foldpost drain --server alpha"))
      .option("--timeout TIME", timeout_, "How long to wait, such as 90s or 1h (default 10m)")
      .flag("--force", force_, "Even if no other server can take its results")
      .flag("--cancel", cancel_, "Put it back in service without a restart")
      .action([this] { drain(); });
  define_backups(program);
}

void UpkeepCommands::define_backups(Command& program) {
  target_
      .on_server(program.command(
          "backup",
          "Copy a server's database and files while it serves; from its folder, its key too",
          "foldpost backup /backups/alpha --server alpha"))
      .required("BACKUP", backup_, "A new folder, or an earlier backup to bring up to date")
      .flag("--verify", verify_,
            "Also read the files that the backup has, and replace damaged ones")
      .action([this] { finish_copy("Backed up", back_up(target_.server, backup_, verify_)); });
  target_
      .with_json(program.command("restore", "Make a server's folder again from a backup",
                                 "foldpost restore /backups/alpha --server alpha"))
      .required("--server SRV", target_.server, "A new folder, or the server's own")
      .required("BACKUP", backup_, "The folder that 'foldpost backup' wrote")
      .action([this] { finish_copy("Restored", restore(backup_, target_.server)); });
}

void UpkeepCommands::audit() const {
  const AuditReport report = target_.connect().audit();
  target_.show(report);
  if (report.problem_count > 0)
    throw Error("the audit found {}", count_of(report.problem_count, "problem"));
}

void UpkeepCommands::drain() const {
  StaffClient server = target_.connect();
  const Instant until = os::real_clock().steady() + timeout_;
  MaintenanceStatus status = server.change_maintenance({.drain = !cancel_, .force = force_});
  for (std::vector<std::string> said;
       status.drained && !status.ready && os::real_clock().steady() < until;) {
    if (std::exchange(said, status.waiting_for) != status.waiting_for) {
      fmt::println(stderr, "Waiting for {}...", fmt::join(said, ", and for "));
    }
    os::pause_for(500ms, {});
    status = server.maintenance();
  }
  target_.show(status);
  if (cancel_ || status.ready) return;
  if (!status.drained) throw Error("the drain was ended meanwhile, by a restart or by --cancel");
  throw Error(
      "after {}, {} still waits for {}: run this again, or stop it anyway, which loses nothing",
      describe(timeout_), status.server, fmt::join(status.waiting_for, ", and for "));
}

void UpkeepCommands::finish_copy(std::string_view done, const BackupSummary& summary) const {
  target_.json ? fmt::println("{}", encode(summary)) : print(done, summary);
  if (summary.damaged.empty()) return;
  throw Error(
      "all is copied but {} that did not match their hashes: 'foldpost audit' says whose they "
      "are",
      count_of(std::ssize(summary.damaged), "file"));
}

}  // namespace foldpost
