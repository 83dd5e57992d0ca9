#include "bench/budgets/decisions.hpp"
#include "bench/budgets/demand.hpp"
#include "bench/budgets/rivals.hpp"
#include "common/fleet_simulation/inputs.hpp"
#include "common/fleet_simulation/world.hpp"
#include "common/program/command_line.hpp"

namespace foldpost::bench {
namespace {

struct Case {
  std::int64_t hosts = 0;
  double load = 0;
  std::int64_t warm_up_days = 0;
  std::int64_t days = 0;
  std::optional<fs::path> trace;
  Policy policy = Policy::foldpost;
  std::int64_t seed = 0;
};

simulation::Figures play(const Case& given) {
  Random random(given.seed);
  simulation::Scenario scenario{.fleet = simulation::make_fleet(given.hosts, random),
                                .warm_up = given.warm_up_days * 24h,
                                .measured = given.days * 24h};
  if (given.trace) {
    add_trace(*given.trace, scenario);
    scale_to_load(scenario, given.load);
  } else {
    add_bursts(scenario, given.load, random);
  }
  add_debug_and_filler(scenario, random);
  return simulate(scenario, random(), rival_for(given.policy, scenario.groups));
}

}  // namespace
}  // namespace foldpost::bench

int main(int argc, char** argv) {
  using namespace foldpost;
  std::string given;
  fs::path folder;
  std::int64_t projects = 0;
  std::int64_t clones = 0;
  std::int64_t decisions = 0;
  const auto define = [&](Command program) {
    program.command("simulate", "Play one case in virtual time", "budget-engine simulate '{...}'")
        .required("CASE", given, "As JSON")
        .action([&] { fmt::println("{}", encode(play(decode<bench::Case>(given)))); });
    program
        .command("decide", "Time scheduling decisions",
                 "budget-engine decide /tmp/new 1000 1000 20000")
        .required("FOLDER", folder, "For the database")
        .required("PROJECTS", projects, "How many")
        .required("CLONES", clones, "In each project")
        .required("DECISIONS", decisions, "How many")
        .action([&] {
          fmt::println("{}", encode(bench::time_decisions(folder, projects, clones, decisions)));
        });
  };
  return run_program({.name = "budget-engine",
                      .purpose = "The engine of './dev bench budgets'.",
                      .example = "./dev bench budgets"},
                     std::span(argv, argc), define);
}
