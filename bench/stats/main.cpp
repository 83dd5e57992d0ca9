#include <spdlog/spdlog.h>

#include "bench/stats/population.hpp"
#include "bench/stats/results.hpp"
#include "common/program/command_line.hpp"

int main(int argc, char** argv) {
  using namespace foldpost;
  fs::path server;
  bench::Population size;
  bench::Load load;
  const auto define = [&](Command program) {
    program
        .command("populate", "Give a stopped server made-up volunteers",
                 "stats-engine populate east --donors 900 --teams 40 --receipts 9000")
        .required("SRV", server, "The server's folder")
        .required("--donors N", size.donors, "At least as many as teams")
        .required("--teams N", size.teams, "With the default team")
        .required("--receipts N", size.receipts, "At least as many as donors")
        .option("--seed N", size.seed, "(default 1)")
        .action([&] {
          spdlog::set_level(spdlog::level::warn);
          populate(server, size);
          fmt::println("{{}}");
        });
    program
        .command("deliver", "Bring a collector results",
                 "stats-engine deliver origin --to east --name ada")
        .required("ORIGIN", load.origin, "The folder of a work server that is down")
        .required("--to NAME", load.collector, "The collector")
        .required("--name NAME", load.name, "Who gets the points")
        .option("--hosts N", load.hosts, "How many at once (default 1)")
        .option("--for TIME", load.length, "How long to go on (default: one result each)")
        .action([&] { fmt::println("{}", encode(deliver_results(load))); });
  };
  return run_program({.name = "stats-engine",
                      .purpose = "The engine of './dev bench stats'.",
                      .example = "./dev bench stats"},
                     std::span(argv, argc), define);
}
