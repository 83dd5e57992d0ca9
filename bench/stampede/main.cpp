#include "bench/stampede/crowd.hpp"
#include "bench/stampede/fleet.hpp"
#include "common/program/command_line.hpp"

int main(int argc, char** argv) {
  using namespace foldpost;
  std::string scenario;
  std::int64_t seed = 1;
  fs::path network;
  std::int64_t hosts = 0;
  std::string policy;
  const auto define = [&](Command program) {
    program.command("simulate", "Play one outage in virtual time", "stampede simulate '{...}'")
        .required("SCENARIO", scenario, "As JSON")
        .option("--seed N", seed, "(default 1)")
        .action(
            [&] { fmt::println("{}", encode(simulate(decode<bench::Scenario>(scenario), seed))); });
    program
        .command("rush", "Rush a real work server", "stampede rush net --hosts 9 --policy foldpost")
        .required("NET", network, "The network's folder")
        .required("--hosts N", hosts, "Each has a connection of its own")
        .required("--policy foldpost|doubling", policy, "How they wait")
        .action([&] {
          fmt::println("{}", encode(rush(network, hosts, parse_enum<bench::Policy>(policy))));
        });
  };
  return run_program({.name = "stampede",
                      .purpose = "The engine of './dev bench stampede'.",
                      .example = "./dev bench stampede"},
                     std::span(argv, argc), define);
}
