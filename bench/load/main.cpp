#include "bench/load/crowds.hpp"
#include "bench/load/large_results.hpp"
#include "common/program/command_line.hpp"

int main(int argc, char** argv) {
  using namespace foldpost;
  bench::Crowd crowd;
  bench::Pace pace;
  bench::Flood flood;
  const auto print = [](const auto& figures) { fmt::println("{}", encode(figures)); };
  const auto of_crowd = [&](Command command) {
    command.required("NET", crowd.network, "The network's folder")
        .required("--origin NAME", crowd.origin, "A work server with the benchmark's project")
        .required("--units N", crowd.units, "In all")
        .option("--clients N", crowd.clients, "(default 500)");
    return command;
  };
  const auto define = [&](Command program) {
    of_crowd(program.command("cycles", "Play whole cycles",
                             "load-engine cycles net --origin a --units 900"))
        .option("--rate X", pace.per_second, "Cycles a second (default: as many as it takes)")
        .option("--until FILE", pace.until, "Stop early once it exists")
        .action([&] { print(run_cycles(crowd, pace)); });
    of_crowd(program.command("outage", "Compute units, and later bring them to a collector",
                             "load-engine outage net --origin a --units 1000 --to east"))
        .required("--to NAME", flood.server, "The collector")
        .action([&] {
          sit_out_outage(crowd, flood.server);
          fmt::println("{{}}");
        });
    of_crowd(program.command("rounds", "Play so many cycles for each line of the input",
                             "load-engine rounds net --origin a --units 20 --clients 4"))
        .action([&] { play_rounds(crowd); });
    of_crowd(program.command("fleet", "Take tickets, and later send heartbeats",
                             "load-engine fleet net --origin a --units 1000"))
        .action([&] { print(keep_tickets_out(crowd)); });
    program
        .command("flood", "Bring a server large results",
                 "load-engine flood origin --to east --results 64")
        .required("ORIGIN", flood.origin, "The folder of a work server")
        .required("--to NAME", flood.server, "That server, or its collector")
        .required("--results N", flood.results, "In all")
        .option("--at-once N", flood.at_once, "(default 16)")
        .option("--mib N", flood.mib_each, "The size of each (default 32)")
        .option("--atoms N", flood.atoms, "In each one's state (default 89709)")
        .option("--bare FOLDER", flood.bare,
                "Send them to a bare receiver that writes here, instead")
        .action([&] { print(send_large_results(flood)); });
  };
  os::allow_all_descriptors();
  return run_program(
      {.name = "load-engine",
       .purpose = "The engine of './dev bench cycle', 'drain', 'ingest', 'scale' and 'years'.",
       .example = "./dev bench cycle"},
      std::span(argv, argc), define);
}
