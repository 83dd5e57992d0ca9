#include <spdlog/spdlog.h>

#include "common/program/command_line.hpp"
#include "tests/sim/story.hpp"

int main(int argc, char** argv) {
  using namespace foldpost;
  std::int64_t first = 1;
  std::int64_t seeds = 1;
  sim::Scale scale;
  const auto run = [&] {
    if (seeds > 1) spdlog::set_level(spdlog::level::off);
    sim::Tally total;
    for (std::int64_t seed = first; seed < first + seeds; ++seed) {
      try {
        for (const auto& [what, count] : sim::play(seed, scale)) total[what] += count;
        ++total["seeds"];
      } catch (const std::exception& failure) {
        throw Error("seed {0} fails: {1}\nReplay it with --seed {0}, in place of --seeds", seed,
                    failure.what());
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
            .option("--units N", scale.most_units,
                    "The most that a host computes in a seed (default 5)")
            .option("--pairs N", scale.pairs,
                    "1 or 2 work servers, with as many collectors (default 2)")
            .option("--noise X", scale.noise,
                    "How often single messages go wrong, against the usual (default 1)")
            .action(run);
      });
}
