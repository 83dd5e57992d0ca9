#include "admin/commands/budget_commands.hpp"
#include "admin/commands/donor_commands.hpp"
#include "admin/commands/host_commands.hpp"
#include "admin/commands/network_commands.hpp"
#include "admin/commands/project_commands.hpp"
#include "admin/commands/staff_commands.hpp"
#include "admin/commands/team_commands.hpp"
#include "admin/commands/upkeep_commands.hpp"
#include "admin/demo/demo.hpp"

namespace foldpost {
namespace {

class AdminCommands {
 public:
  void define(Command program) {
    network_.define_network(
        program.command("network", "Set a network up", "foldpost network init net"));
    network_.define_server(
        program.command("server", "Set a server up", "foldpost server init --help"));
    staff_.define(program.command("staff", "Give people keys, and see what they have done",
                                  "foldpost staff add net ada-card.json"));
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
    upkeep_.define(program);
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
  Target target_;
  NetworkCommands network_;
  StaffCommands staff_{target_};
  ProjectCommands projects_{target_};
  BudgetCommands budgets_{target_};
  HostCommands hosts_{target_};
  DonorCommands donors_{target_};
  TeamCommands teams_{target_};
  UpkeepCommands upkeep_{target_};
  DemoRequest demo_;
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
