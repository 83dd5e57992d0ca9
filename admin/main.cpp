#include "admin/commands/budget_commands.hpp"
#include "admin/commands/donor_commands.hpp"
#include "admin/commands/host_commands.hpp"
#include "admin/commands/project_commands.hpp"
#include "admin/commands/team_commands.hpp"
#include "admin/demo/demo.hpp"
#include "admin/network.hpp"

namespace foldpost {
namespace {

class AdminCommands {
 public:
  void define(Command program) {
    define_network(program.command("network", "Set a network up", "foldpost network init net"));
    define_server(program.command("server", "Set a server up", "foldpost server init --help"));
    projects_.define(program.command("project", "Add, steer and export projects",
                                     "foldpost project status villin --server alpha"));
    budgets_.define(program.command("budget", "Share a work server's hosts among research groups",
                                    "foldpost budget show --server alpha"));
    hosts_.define(program.command("host", "List, drain and resume volunteers' machines",
                                  "foldpost host list --server alpha"));
    donors_.define(program.command("donor", "Hide a volunteer's name, or cancel their credit",
                                   "foldpost donor find --name ada --server alpha"));
    teams_.define(program.command("team", "Change a volunteers' team, or give it a new leader",
                                  "foldpost team show 42 --server alpha"));

    on_server(program.command("status", "Show a running server's queues and peers",
                              "foldpost status --server alpha"))
        .action([this] { target_.show(target_.connect().status()); });
    on_server(program.command("audit", "Check that a server's records, ledger and files agree",
                              "foldpost audit --server alpha"))
        .action([this] {
          const AuditReport report = target_.connect().audit();
          target_.show(report);
          if (report.problem_count > 0) {
            throw Error("the audit found {}", count_of(report.problem_count, "problem"));
          }
        });
    on_server(program.command("ticket", "Show a ticket's receipts, verdict and credit",
                              "foldpost ticket 5f0c6d3e9a1b4c7d8e2f0a1b2c3d4e5f --server alpha"))
        .required("ID", name_, "The ticket's id, from a log or a receipt")
        .action([this] { target_.show(target_.connect().ticket(name_)); });
    define_backups(program);
    program
        .command("demo", "Play the outage story on this machine, on a real protein",
                 "foldpost demo --keep")
        .flag("--keep", demo_.keep, "Leave the servers running")
        .option("--dir DIR", demo_.folder,
                "A new folder for it (default: a temporary one, which is kept)")
        .option("--device DEVICE", demo_.device, "cpu, cuda:0... (default: the best that works)")
        .action([this] { run_demo(demo_); });
  }

 private:
  void define_backups(Command program) {
    on_server(program.command("backup", "Copy a server's database, files and key, while it serves",
                              "foldpost backup /backups/alpha --server alpha"))
        .required("BACKUP", out_, "A new folder, or an earlier backup to bring up to date")
        .flag("--verify", verify_,
              "Also read the files that the backup has, and replace damaged ones")
        .action([this] { finish_copy("Backed up", back_up(target_.server, out_, verify_)); });
    on_server(program.command("restore", "Make a server's folder again from a backup",
                              "foldpost restore /backups/alpha --server alpha"))
        .required("BACKUP", out_, "The folder that 'foldpost backup' wrote")
        .action([this] { finish_copy("Restored", restore(out_, target_.server)); });
  }

  void finish_copy(std::string_view done, const BackupSummary& summary) const {
    target_.json ? fmt::println("{}", encode(summary)) : print(done, summary);
    if (summary.damaged.empty()) return;
    throw Error(
        "all is copied but {} that did not match their hashes: 'foldpost audit' says whose they "
        "are",
        count_of(std::ssize(summary.damaged), "file"));
  }

  void define_network(Command network) {
    const auto command = [&](const char* name, const char* purpose, const char* example) {
      return network.command(name, purpose, example)
          .required("NET", network_, "The network's folder");
    };
    command("init", "Make a root key and an empty directory", "foldpost network init net")
        .option("--help-url URL", help_url_, "Where volunteers find help")
        .action([this] { init_network(network_, help_url_); });
    command("add", "Sign a server into the directory, or update its URL or share",
            "foldpost network add net alpha")
        .required("SRV", target_.server, "The server's folder, or its card.json")
        .option("--share X", share_,
                "A work server's weight when hosts choose among them (default 1)")
        .action([this] { add_server(network_, target_.server, share_); });
    command("replace-key", "Retire a server's key, and sign its new one in",
            "foldpost network replace-key net alpha")
        .required("SRV", target_.server,
                  "The server's folder or its card.json, after 'server new-key'")
        .action([this] { replace_key(network_, target_.server); });
    command("retire", "Take a server out of the network; its records stay valid",
            "foldpost network retire net alpha")
        .required("NAME", name_, "The server's name")
        .action([this] { retire_server(network_, name_); });
    command("publish", "Send the newest directory to the running servers",
            "foldpost network publish net")
        .action([this] { publish_directory(network_); });
    command("link", "Print the link that volunteers join with", "foldpost network link net")
        .action([this] { fmt::println("{}", join_link(network_)); });
  }

  void define_server(Command server) {
    server
        .command("init", "Make a server's folder, settings and key",
                 "foldpost server init alpha --role work --name alpha --url "
                 "https://alpha.example.org:8443")
        .required("SRV", target_.server, "A new folder")
        .required("--role work|collect", role_, "A work server or a collector")
        .required("--name NAME", name_, "Its name in the network, for good")
        .required("--url URL", url_, "https://HOST:PORT, as volunteers reach it")
        .option("--listen ADDR:PORT", listen_, "Where it listens (default: the URL's port)")
        .option("--web ADDR:PORT", web_, "Where it serves the public stats (default: nowhere)")
        .action([this] {
          const HostAndPort url = parse_server_url(url_);
          const auto folder = ServerFolder::create(
              os::real_disk(), target_.server,
              {.name = name_,
               .role = parse_enum<Role>(role_),
               .url = url.https_url(),
               .listen = listen_.transform(parse_address).value_or(default_listen_address(url)),
               .web = web_.transform(parse_address)});
          fmt::println("Made {} in {}. Next: foldpost network add NET {}", name_,
                       folder.path.string(), target_.server.string());
        });
    server.command("new-key", "Give a stopped server a new key", "foldpost server new-key alpha")
        .required("SRV", target_.server, "The server's folder")
        .action([this] {
          ServerFolder::replace_key(os::real_disk(), target_.server);
          fmt::println("Made a new key. Next: foldpost network replace-key NET {}",
                       target_.server.string());
        });
  }

  Command on_server(Command command) { return target_.on_server(command); }

  Target target_;
  ProjectCommands projects_{target_};
  BudgetCommands budgets_{target_};
  HostCommands hosts_{target_};
  DonorCommands donors_{target_};
  TeamCommands teams_{target_};
  fs::path network_;
  fs::path out_;
  std::string name_;
  std::string role_;
  std::string url_;
  std::optional<std::string> listen_;
  std::optional<std::string> web_;
  std::optional<std::string> help_url_;
  std::optional<double> share_;
  DemoRequest demo_;
  bool verify_ = false;
};

}  // namespace
}  // namespace foldpost

int main(int argc, char** argv) {
  foldpost::AdminCommands commands;
  return foldpost::run_program(
      {.name = "foldpost",
       .purpose = "Sets a Foldpost network up, and runs its projects, budgets and hosts.",
       .example = "foldpost demo"},
      std::span(argv, argc), [&](foldpost::Command program) { commands.define(program); });
}
