#include <openmm/OpenMMException.h>

#include "common/program/command_line.hpp"
#include "core/app/confinement.hpp"
#include "core/checks/checker.hpp"
#include "core/devices/measurements.hpp"
#include "core/devices/self_test.hpp"
#include "core/devices/survey.hpp"
#include "core/engine/diagnosis.hpp"
#include "core/engine/openmm_state.hpp"
#include "core/import/import_run.hpp"
#include "core/run/last_frame.hpp"
#include "core/run/run_unit.hpp"
#include "core/run/wrap_up.hpp"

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
  } catch (const OpenMM::OpenMMException& failure) {
    caller.send({.error = diagnose(message_of(failure))});
  } catch (const std::bad_alloc&) {
    caller.send({.error = "the machine is out of memory"});
  } catch (const std::exception& failure) {
    caller.send({.error = message_of(failure)});
  }
  return false;
}

Command job_command(Command& program, const char* name, const std::string& purpose) {
  return program.command(name, purpose, fmt::format("foldpost-core {} < job.json", name));
}

/// After a GPU's error OpenMM throws from its destructors, which ends the program.
void answer_even_if_terminated(const Caller& caller) {
  static const Caller* const whom = &caller;
  std::set_terminate([] {
    const std::exception_ptr failure = std::current_exception();
    if (!failure) std::abort();
    answer(*whom, [&]() -> Json { std::rethrow_exception(failure); });
    std::_Exit(1);
  });
}

/// Says whether it succeeded.
template <class Job>
bool do_job(const Caller& caller, const auto& work) {
  answer_even_if_terminated(caller);
  return answer(caller, [&] {
    const Json job = Caller::read_job();
    confine_for(job);
    return to_json(work(from_json<Job>(job)));
  });
}

template <class Job, class Result>
void add_job(Command& program, const std::string& purpose, Result (*work)(const Job&)) {
  job_command(program, Job::kName, purpose).action([work] {
    static const Caller caller;
    if (!do_job<Job>(caller, work)) throw AlreadyReported();
  });
}

void run_one_unit() {
  const Caller caller;
  const bool succeeded = do_job<RunJob>(caller, [&](const RunJob& job) {
    caller.listen();
    return run_unit(job, caller, os::real_disk());
  });
  // Threads that nobody waits for may still be inside OpenMM.
  std::_Exit(succeeded ? 0 : 1);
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

Checked check_one(const CheckJob& job) {
  return Checker().check(job, [] {});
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

void define(Command program) {
  add_job(program, "Choose a device, and say why", choose_device);
  add_job(program, "List the devices", survey_devices);
  add_job(program, "Test a device against the CPU", run_self_test);
  add_job(program, "Turn OpenMM's XML into a run's inputs", import_run);
  job_command(program, RunJob::kName, "Run a unit, or resume it").action(run_one_unit);
  add_job(program, "Make a result of a unit's last checkpoint", wrap_up);
  add_job(program, "Unpack a unit's last frame", unpack_last_frame);
  add_job(program, "Time a unit's steps alone", time_bare_loop);
  add_job(program, "Check a result", check_one);
  job_command(program, CheckerJob::kName, "Check one result after another").action(keep_checking);
  add_job(program, "Write a state as OpenMM's XML", export_state);
  add_job(program, "Compare two devices' forces", compare_devices);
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
