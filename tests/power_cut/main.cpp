// The production servers, client and core on a disk that loses power:
//
//   power-cut work|collect|client|core FOLDER STEP names|nothing disk|results|records
//
// The power goes just before that step of that kind: the changes to the disk, both sides of each
// commit that writes to the table of results, or both sides of any other that adds rows. Each kind
// is counted apart, since threads interleave them. A server counts from SIGUSR1, and SIGUSR2 cuts
// its power at once. The client runs one unit, and the core the job on its standard input; both
// lose power at the end if not before.

#include <csignal>

#include "client/app/run.hpp"
#include "collection_server/collection_server.hpp"
#include "common/server/app/serve.hpp"
#include "core/run/run_unit.hpp"
#include "tests/power_cut/commits.hpp"
#include "tests/power_cut/volatile_disk.hpp"
#include "work_server/app/work_server.hpp"

namespace {

using namespace foldpost;

void obey_signals(const char* kind, std::int64_t step) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  ::pthread_sigmask(SIG_BLOCK, &all, &before);
  std::thread([kind, step] {
    sigset_t orders;
    sigemptyset(&orders);
    sigaddset(&orders, SIGUSR1);
    sigaddset(&orders, SIGUSR2);
    for (int order = 0; ::sigwait(&orders, &order) == 0;) {
      if (order == SIGUSR2) the_disk()->cut("the end");
      the_disk()->arm(kind, step);
      fmt::println(stderr, "armed");
    }
  }).detach();
  sigaddset(&before, SIGUSR1);
  sigaddset(&before, SIGUSR2);
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

}  // namespace

int main(int argc, char** argv) {
  const std::span arguments(argv, argc);
  const std::string_view program = arguments[1];
  const std::int64_t step = parse_integer("STEP", arguments[3]);
  the_disk() =
      std::make_unique<VolatileDisk>(arguments[2], std::string_view(arguments[4]) == "names");
  VolatileDisk& disk = *the_disk();
  if (program == "client") {
    disk.arm(arguments[5], step);
    run_client({.units = 1, .device = "cpu"}, arguments[2], disk);
    disk.cut("the end");
  }
  if (program == "core") {
    disk.arm(arguments[5], step);
    const core::Caller caller;
    core::run_unit(from_json<RunJob>(core::Caller::read_job()), caller, disk);
    disk.cut("the end");
  }
  obey_signals(arguments[5], step);
  const bool works = program == "work";
  return server_main(works ? work_server_program()
                           : ServerProgram{.role = Role::collect, .lead = lead_collection_server},
                     arguments.subspan(1, 2), disk);
}
