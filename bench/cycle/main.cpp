#include "bench/cycle/light_clients.hpp"
#include "common/program/command_line.hpp"

int main(int argc, char** argv) {
  using namespace foldpost;
  bench::Crowd crowd;
  const auto define = [&](Command program) {
    program.required("NET", crowd.network, "The network's folder")
        .required("--origin NAME", crowd.origin, "A work server with the benchmark's project")
        .required("--cycles N", crowd.cycles, "In all")
        .option("--clients N", crowd.clients, "(default 500)")
        .option("--rate X", crowd.per_second, "Cycles a second (default: as many as it takes)")
        .action([&] {
          os::allow_all_descriptors();
          fmt::println("{}", encode(run_cycles(crowd)));
        });
  };
  return run_program({.name = "cycle-engine",
                      .purpose = "The engine of './dev bench cycle'.",
                      .example = "./dev bench cycle"},
                     std::span(argv, argc), define);
}
