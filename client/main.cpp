#include "client/client_folder.hpp"
#include "client/join.hpp"
#include "client/run.hpp"
#include "client/status.hpp"
#include "common/program/command_line.hpp"

namespace foldpost {
namespace {

class ClientCommands {
 public:
  void define(Command program) {
    with_folder(program.command("join", "Join a network, or change your name, team or passkey",
                                "foldpost-client join foldpost://... --name Ada --team 42"))
        .required("LINK", join_.link, "The network's join link")
        .required("--name NAME", join_.name, "The name that the public stats show")
        .option("--team N", join_.team, "Your team's number (default 0: none)")
        .option("--passkey KEY", join_.passkey,
                "The passkey from your other machines (default: make one)")
        .action([this] { join_network(join_, folder()); });

    with_folder(program.command("run", "Compute units until stopped; Ctrl-C loses nothing",
                                "foldpost-client run --device cuda:0"))
        .option("--units N", run_.units, "Exit once N units, counting any in hand, have receipts")
        .option("--device DEVICE", run_.device,
                "cpu, cuda:0, hip:0, opencl:0... (default: the best that works)")
        .action([this] { run_client(run_, folder(), os::real_disk()); });

    with_folder(program.command("status", "Show units, receipts and points",
                                "foldpost-client status --json"))
        .flag("--json", json_, "Print one JSON object")
        .action([this] {
          const ClientStatus status = read_status(folder());
          json_ ? fmt::println("{}", encode(status)) : print_status(status);
        });
  }

 private:
  Command with_folder(Command command) {
    return command.option("--dir DIR", folder_,
                          "This client's folder (default: ~/.local/state/foldpost)");
  }
  [[nodiscard]] fs::path folder() const {
    return folder_ ? *folder_ : ClientFolder::default_path();
  }

  std::optional<fs::path> folder_;
  JoinRequest join_;
  RunRequest run_;
  bool json_ = false;
};

}  // namespace
}  // namespace foldpost

int main(int argc, char** argv) {
  foldpost::ClientCommands commands;
  return foldpost::run_program(
      {.name = "foldpost-client",
       .purpose = "Lends this machine to a Foldpost network.",
       .example = "foldpost-client join foldpost://... --name Ada && foldpost-client run"},
      std::span(argv, argc), [&](foldpost::Command program) { commands.define(program); });
}
