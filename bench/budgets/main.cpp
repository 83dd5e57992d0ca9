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
  const auto define = [&](Command program) {
    program.command("simulate", "Play one case in virtual time", "budget-engine simulate '{...}'")
        .required("CASE", given, "As JSON")
        .action([&] { fmt::println("{}", encode(play(decode<bench::Case>(given)))); });
  };
  return run_program({.name = "budget-engine",
                      .purpose = "The engine of './dev bench budgets'.",
                      .example = "./dev bench budgets"},
                     std::span(argv, argc), define);
}
