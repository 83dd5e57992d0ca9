#include "admin/commands/commands.hpp"
#include "admin/demo/demo.hpp"

namespace foldpost {
namespace {

void define_commands(Command program, Target& target) {
  auto& demo = program.keep<DemoRequest>();
  define_network_commands(program);
  define_server_commands(program, target);
  define_staff_commands(program, target);
  define_project_commands(program, target);
  define_budget_commands(program, target);
  define_host_commands(program, target);
  define_donor_commands(program, target);
  define_team_commands(program, target);
  define_upkeep_commands(program, target);
  define_backup_commands(program, target);
  program
      .command("demo", "Play the outage story on this machine, on a real protein",
               "foldpost demo --keep")
      .flag("--keep", demo.keep, "Leave the servers running")
      .option("--dir DIR", demo.folder,
              "A new folder for it (default: a temporary one, which is kept)")
      .option("--device DEVICE", demo.device, "cpu, cuda:0... (default: the best that works)")
      .action([&] { run_demo(demo); });
}

}  // namespace
}  // namespace foldpost

int main(int argc, char** argv) {
  const std::span arguments(argv, argc);
  foldpost::Target target;
  // A line that does not parse sets no option.
  target.json = std::ranges::contains(arguments, std::string_view("--json"));
  return foldpost::run_program(
      {.name = "foldpost",
       .purpose = "Sets a Foldpost network up, and runs its projects, budgets and hosts.",
       .example = "foldpost demo",
       .on_failure = [&](const std::string& cause) { target.show_failure(cause); }},
      arguments, [&](foldpost::Command program) { foldpost::define_commands(program, target); });
}
