#include "common/program/command_line.hpp"
#include "core/devices.hpp"
#include "core/import_run.hpp"
#include "core/results.hpp"
#include "core/run_unit.hpp"
#include "core/simulation.hpp"

namespace foldpost::core {
namespace {

template <class Job, class Work>
void add_job(Command& program, const std::string& purpose, Work work) {
  program.command(Job::kName, purpose, fmt::format("foldpost-core {} < job.json", Job::kName))
      .action([work] {
        Caller caller;
        try {
          const auto job = from_json<Job>(caller.read_job());
          caller.send_json({{kResultKey, to_json(work(job, caller))}});
        } catch (const BadInput& fault) {
          caller.send({.bad_input = printable(fault.what(), 2000)});
          throw AlreadyReported();
        } catch (const std::exception& failure) {
          caller.send({.error = printable(failure.what(), 2000)});
          throw AlreadyReported();
        }
      });
}

/// Adapts a job that never talks to its caller on the way.
template <class Job, class Result>
auto quietly(Result (*work)(const Job&)) {
  return [work](const Job& job, const Caller& /*caller*/) { return work(job); };
}

void define(Command program) {
  add_job<DeviceJob>(program, "Choose a device, and say why", quietly(choose_device));
  add_job<ImportJob>(program, "Turn OpenMM's XML into a run's inputs", quietly(import_run));
  add_job<RunJob>(program, "Run a unit, or resume it", [](const RunJob& job, const Caller& caller) {
    return run_unit(job, caller, os::real_disk());
  });
  add_job<CheckJob>(program, "Check a result's time and frames", quietly(check_result));
  add_job<ExportJob>(program, "Write a state as OpenMM's XML", quietly(export_state));
  add_job<CompareJob>(program, "Compare two devices' forces", quietly(compare_devices));
}

}  // namespace
}  // namespace foldpost::core

int main(int argc, char** argv) {
  return foldpost::run_program({.name = "foldpost-core",
                                .purpose = "Runs OpenMM for the other Foldpost programs. A job is "
                                           "a line of JSON on standard input.",
                                .example = "echo '{}' | foldpost-core device"},
                               std::span(argv, argc), foldpost::core::define);
}
