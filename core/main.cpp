#include <fmt/ranges.h>

#include "common/program/command_line.hpp"
#include "core/confinement.hpp"
#include "core/import_run.hpp"
#include "core/results.hpp"
#include "core/run_unit.hpp"
#include "core/self_test.hpp"
#include "core/simulation.hpp"
#include "core/survey.hpp"
#include "core/wrap_up.hpp"

namespace foldpost::core {
namespace {

/// A compiler's complaints have many lines.
std::string one_line(const std::exception& failure) {
  return printable(fmt::to_string(fmt::join(split(failure.what(), "\n"), " ")), 2000);
}

template <class Job, class Work>
void add_job(Command& program, const std::string& purpose, Work work) {
  program.command(Job::kName, purpose, fmt::format("foldpost-core {} < job.json", Job::kName))
      .action([work] {
        const Caller caller;
        try {
          const Json job = Caller::read_job();
          confine_for(job);
          caller.listen();
          caller.send_json({{kResultKey, to_json(work(from_json<Job>(job), caller))}});
        } catch (const os::DiskFull& full) {
          caller.send({.disk_full = one_line(full)});
          throw AlreadyReported();
        } catch (const BadInput& fault) {
          caller.send({.bad_input = one_line(fault)});
          throw AlreadyReported();
        } catch (const std::exception& failure) {
          caller.send({.error = one_line(failure)});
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
  add_job<SurveyJob>(program, "List the devices", quietly(survey_devices));
  add_job<SelfTestJob>(program, "Test a device against the CPU", quietly(run_self_test));
  add_job<ImportJob>(program, "Turn OpenMM's XML into a run's inputs", quietly(import_run));
  add_job<RunJob>(program, "Run a unit, or resume it", [](const RunJob& job, const Caller& caller) {
    return run_unit(job, caller, os::real_disk());
  });
  add_job<WrapUpJob>(program, "Make a result of a unit's last checkpoint", quietly(wrap_up));
  add_job<BareLoopJob>(program, "Time a unit's steps alone", quietly(time_bare_loop));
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
