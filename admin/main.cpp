#include "admin/demo/demo.hpp"
#include "admin/network.hpp"
#include "admin/project_add.hpp"
#include "admin/reports.hpp"
#include "common/program/command_line.hpp"

namespace foldpost {
namespace {

class AdminCommands {
 public:
  void define(Command program) {
    define_network(program.command("network", "Set a network up", "foldpost network init net"));
    define_server(program.command("server", "Set a server up", "foldpost server init --help"));
    define_project(program.command("project", "Add, watch and export projects",
                                   "foldpost project status villin --server alpha"));

    on_server(program.command("status", "Show a running server's queues and peers",
                              "foldpost status --server alpha"))
        .action([this] { show(StaffClient(server_).status()); });
    on_server(program.command("audit", "Check that a server's records, ledger and files agree",
                              "foldpost audit --server alpha"))
        .action([this] {
          const AuditReport report = StaffClient(server_).audit();
          show(report);
          if (report.problem_count > 0) {
            throw Error("the audit found {}", count_of(report.problem_count, "problem"));
          }
        });
    on_server(program.command("ticket", "Show a ticket's receipts, verdict and credit",
                              "foldpost ticket 5f0c6d3e9a1b4c7d8e2f0a1b2c3d4e5f --server alpha"))
        .required("ID", name_, "The ticket's id, from a log or a receipt")
        .action([this] { show(StaffClient(server_).ticket(name_)); });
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
        .action([this] { finish_copy("Backed up", back_up(server_, out_, verify_)); });
    on_server(program.command("restore", "Make a server's folder again from a backup",
                              "foldpost restore /backups/alpha --server alpha"))
        .required("BACKUP", out_, "The folder that 'foldpost backup' wrote")
        .action([this] { finish_copy("Restored", restore(out_, server_)); });
  }

  void finish_copy(std::string_view done, const BackupSummary& summary) const {
    json_ ? fmt::println("{}", encode(summary)) : print(done, summary);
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
        .required("SRV", server_, "The server's folder, or its card.json")
        .option("--share X", share_,
                "A work server's weight when hosts choose among them (default 1)")
        .action([this] { add_server(network_, server_, share_); });
    command("replace-key", "Retire a server's key, and sign its new one in",
            "foldpost network replace-key net alpha")
        .required("SRV", server_, "The server's folder or its card.json, after 'server new-key'")
        .action([this] { replace_key(network_, server_); });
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
        .required("SRV", server_, "A new folder")
        .required("--role work|collect", role_, "A work server or a collector")
        .required("--name NAME", name_, "Its name in the network, for good")
        .required("--url URL", url_, "https://HOST:PORT, as volunteers reach it")
        .option("--listen ADDR:PORT", listen_, "Where it listens (default: the URL's port)")
        .option("--web ADDR:PORT", web_, "Where it serves the public stats (default: nowhere)")
        .action([this] {
          const HostAndPort url = parse_server_url(url_);
          const auto folder = ServerFolder::create(
              os::real_disk(), server_,
              {.name = name_,
               .role = parse_enum<Role>(role_),
               .url = url.https_url(),
               .listen = listen_.transform(parse_address).value_or(default_listen_address(url)),
               .web = web_.transform(parse_address)});
          fmt::println("Made {} in {}. Next: foldpost network add NET {}", name_,
                       folder.path.string(), server_.string());
        });
    server.command("new-key", "Give a stopped server a new key", "foldpost server new-key alpha")
        .required("SRV", server_, "The server's folder")
        .action([this] {
          ServerFolder::replace_key(os::real_disk(), server_);
          fmt::println("Made a new key. Next: foldpost network replace-key NET {}",
                       server_.string());
        });
  }

  void define_project(Command project) {
    define_project_add(
        on_server(project.command("add", "Import OpenMM's XML, try it, and start issuing it",
                                  "foldpost project add ./villin --server alpha --name villin "
                                  "--clones 10 --gens 5 --steps 500000")));
    on_server(project.command("status", "Show a project's progress",
                              "foldpost project status villin --server alpha"))
        .required("NAME", name_, "The project")
        .action([this] { show(StaffClient(server_).project(name_)); });
    on_server(project.command("export", "Write each trajectory's frames, topology and last state",
                              "foldpost project export villin ./out --server alpha"))
        .required("NAME", name_, "The project")
        .required("OUT", out_, "The folder to write RUN0/CLONE0/... in")
        .action([this] {
          StaffClient server(server_);
          show(export_project(name_, out_, server));
        });
  }

  void define_project_add(Command add) {
    ProjectSettings& settings = project_.settings;
    add.required("PATH", project_.path,
                 "Holds system.xml, integrator.xml and state.xml, or RUN0, RUN1... that do")
        .required("--name NAME", settings.name, "Letters, digits, '.', '_' and '-'")
        .option("--description TEXT", settings.description,
                "What volunteers are told that it is for")
        .option("--cause WORD", settings.cause, "What volunteers can prefer, such as cancer")
        .option("--clones N", settings.clones, "Trajectories for each run (default 1)")
        .option("--gens N", settings.gens, "Units in each trajectory (default 1)")
        .option("--steps N", project_.steps, "Steps in a unit (default 250000)")
        .option("--frame-steps N", project_.frame_steps,
                "Steps between frames (default: a tenth of a unit)")
        .option("--frame-atoms ATOMS", project_.frame_atoms,
                "all (the default), solute, or indices such as 0,1,2")
        .option("--checkpoint-steps N", settings.checkpoint_steps,
                "Steps between checkpoints (default: every minute)")
        .option("--precision P", project_.precision,
                "On GPUs: single, mixed (the default) or double")
        .option("--credit POINTS", settings.credit, "Base points for a full unit (default 1000)")
        .option("--bonus-k K", settings.bonus_k,
                "The early-return bonus's constant (default 0.75; 0 for none)")
        .option("--bonus-cap X", settings.bonus_cap, "The largest bonus factor (default 20)")
        .option("--timeout TIME", project_.timeout,
                "After this a unit is issued again (default 1d)")
        .option("--deadline TIME", project_.deadline,
                "After this a result earns nothing (default 2d)")
        .option("--budget GROUP", settings.budget, "The research group that it belongs to")
        .option("--temperature K", project_.temperature,
                "For clones' velocities (default: the thermostat's, else the state's)")
        .option("--max-velocity V", project_.max_velocity,
                "A result with a faster component, in nm/ps, is invalid")
        .option("--parameters state|system", project_.parameters,
                "Which wins where they disagree on a parameter")
        .flag("--indivisible", project_.indivisible, "Only whole units count")
        .action([this] {
          StaffClient server(server_);
          show(add_project(project_, server));
        });
  }

  Command on_server(Command command) {
    return command.required("--server SRV", server_, "The server's folder")
        .flag("--json", json_, "Print one JSON object");
  }

  void show(const auto& report) const {
    json_ ? fmt::println("{}", encode(report)) : print(report);
  }

  fs::path network_;
  fs::path server_;
  fs::path out_;
  std::string name_;
  std::string role_;
  std::string url_;
  std::optional<std::string> listen_;
  std::optional<std::string> web_;
  std::optional<std::string> help_url_;
  std::optional<double> share_;
  ProjectRequest project_;
  DemoRequest demo_;
  bool json_ = false;
  bool verify_ = false;
};

}  // namespace
}  // namespace foldpost

int main(int argc, char** argv) {
  foldpost::AdminCommands commands;
  return foldpost::run_program(
      {.name = "foldpost",
       .purpose = "Sets a Foldpost network up, and adds, watches and exports its projects.",
       .example = "foldpost demo"},
      std::span(argv, argc), [&](foldpost::Command program) { commands.define(program); });
}
