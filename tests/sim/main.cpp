#include <spdlog/spdlog.h>

#include "common/program/command_line.hpp"
#include "tests/sim/story.hpp"

int main(int argc, char** argv) {
  using namespace foldpost;
  std::int64_t first = 1;
  std::int64_t seeds = 1;
  std::int64_t units = 5;
  const auto run = [&] {
    if (seeds > 1) spdlog::set_level(spdlog::level::off);
    sim::Tally total;
    for (std::int64_t seed = first; seed < first + seeds; ++seed) {
      try {
        for (const auto& [what, count] : sim::play(seed, units)) total[what] += count;
        ++total["seeds"];
      } catch (const std::exception& failure) {
        throw Error(
            "seed {0} fails: {1}\nReplay it with: build/tests/simulator --seed {0} --units {2}",
            seed, failure.what(), units);
      }
    }
    fmt::println("{}", encode(total));
  };
  return run_program(
      {.name = "simulator",
       .purpose =
           "Runs delivery, back-off, admission and the ledger under faults, in virtual time.",
       .example = "simulator --seeds 1000"},
      std::span(argv, argc), [&](Command program) {
        program.option("--seed N", first, "The first seed (default 1)")
            .option("--seeds N", seeds, "How many seeds to play (default 1)")
            .option("--units N", units, "The most that a host computes in a seed (default 5)")
            .action(run);
      });
}
