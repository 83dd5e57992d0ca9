#include "common/program/command_line.hpp"
#include "core/checks/checker.hpp"
#include "core/confinement.hpp"
#include "core/import_run.hpp"
#include "core/openmm_state.hpp"
#include "core/run_unit.hpp"
#include "core/self_test.hpp"
#include "core/simulation.hpp"
#include "core/survey.hpp"
#include "core/wrap_up.hpp"

namespace foldpost::core {
namespace {

/// A compiler's complaints have many lines.
std::string message_of(const std::exception& failure) {
  return printable(one_line(failure.what()), 2000);
}

/// Sends what `work` gives, or how it failed. Says whether it succeeded.
bool answer(const Caller& caller, const std::function<Json()>& work) {
  try {
    caller.send_json({{kResultKey, work()}});
    return true;
  } catch (const os::DiskFull& full) {
    caller.send({.disk_full = message_of(full)});
  } catch (const BadInput& fault) {
    caller.send({.bad_input = message_of(fault)});
  } catch (const std::exception& failure) {
    caller.send({.error = message_of(failure)});
  }
  return false;
}

Command job_command(Command& program, const char* name, const std::string& purpose) {
  return program.command(name, purpose, fmt::format("foldpost-core {} < job.json", name));
}

template <class Job, class Work>
void add_job(Command& program, const std::string& purpose, Work work) {
  job_command(program, Job::kName, purpose).action([work] {
    const Caller caller;
    const bool succeeded = answer(caller, [&] {
      const Json job = Caller::read_job();
      confine_for(job);
      caller.listen();
      return to_json(work(from_json<Job>(job), caller));
    });
    if (!succeeded) throw AlreadyReported();
  });
}

/// BadInput would blame the volunteer, as when a server of an earlier release is still running.
CheckJob check_job_of(const Json& job) {
  try {
    return from_json<CheckJob>(job);
  } catch (const BadInput& cause) {
    throw Error("the core is of another release than the server ({}): restart the server",
                cause.what());
  }
}

void check_one() {
  const Caller caller;
  const bool passed = answer(caller, [] {
    const Json job = Caller::read_job();
    confine_for(job);
    return to_json(Checker().check(check_job_of(job), [] {}));
  });
  if (!passed) throw AlreadyReported();
}

void keep_checking() {
  const Caller caller;
  const bool is_confined = answer(caller, [] {
    confine_for(Caller::read_job());
    return to_json(Done());
  });
  if (!is_confined) throw AlreadyReported();
  Checker checker;
  while (Caller::has_another_job()) {
    answer(caller, [&] {
      return to_json(checker.check(check_job_of(Caller::read_job()),
                                   [&] { caller.send({.progress = Progress()}); }));
    });
  }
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
  job_command(program, CheckJob::kName, "Check a result").action(check_one);
  job_command(program, CheckerJob::kName, "Check one result after another").action(keep_checking);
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
