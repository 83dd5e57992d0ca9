#include "bench/forgers/fleet.hpp"
#include "common/program/command_line.hpp"

int main(int argc, char** argv) {
  using namespace foldpost;
  std::string scenario;
  std::int64_t seed = 1;
  return run_program(
      {.name = "forger-engine",
       .purpose = "Plays a fleet's audits in virtual time, for './dev bench forgers'.",
       .example = "./dev bench forgers"},
      std::span(argv, argc), [&](Command program) {
        program.required("SCENARIO", scenario, "As JSON")
            .option("--seed N", seed, "(default 1)")
            .action([&] {
              fmt::println("{}",
                           encode(simulate_audits(decode<bench::AuditScenario>(scenario), seed)));
            });
      });
}
