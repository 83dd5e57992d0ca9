// Checks the core on one device, confined as under a client, with nothing of the toolchain at hand.

#include <sys/utsname.h>

#include <thread>

#include "common/os/event.hpp"
#include "common/os/processors.hpp"
#include "common/program/command_line.hpp"
#include "packaging/gpu-check/parts.hpp"
#include "packaging/gpu-check/report.hpp"

namespace foldpost {
namespace {

constexpr Duration kTimeLimit = 465s;
constexpr Duration kHangLimit = 1min;
constexpr int kRounds = 3;
constexpr Duration kRound = 5s;
constexpr Duration kBriefRun = 2s;
/// Long enough for the next to be set up meanwhile.
constexpr Duration kUnitBeforeGap = 10s;
constexpr Duration kBusyRun = 10s;

class GpuCheck {
 public:
  GpuCheck(const fs::path& report_file, const std::stop_token& out_of_time)
      : report_(report_file, out_of_time), hooks_{.stop = out_of_time, .hang_limit = kHangLimit} {}

  void run(const std::string& wanted, Confinement sandbox) {
    if (report_.attempt("machine", [&](Findings& found) { find_device(wanted, found); })) {
      hooks_.setup.sandbox.level = sandbox;
      report_.attempt("sandbox",
                      [&](Findings& found) { kind_ = check_sandbox(device_, hooks_, found); });
      device_.is_gpu ? check_gpu() : check_pack();
    }
    report_.conclude();
  }

 private:
  void find_device(const std::string& wanted, Findings& found) {
    utsname system{};
    ::uname(&system);
    found["foldpost"] = foldpost_version();
    found["kernel"] = static_cast<const char*>(system.release);
    found["processors"] = os::usable_processors();
    const std::string driver = os::read_system_file("/proc/driver/nvidia/version");
    found["driver"] = printable(driver.substr(0, driver.find('\n')));
    device_ = run_core(SurveyJob{.devices = {wanted}}, hooks_).devices.at(0).device;
    found["device"] = to_json(device_);
    hooks_.setup = device_.is_gpu ? usual_setup(device_) : CoreSetup();
    hooks_.setup.kernel_cache = cache_.path();
    for (const DeviceChoice& each : run_core(SurveyJob{}, hooks_).devices) {
      if (each.device.stable_id == device_.stable_id) found["listed_as"] = each.reason;
    }
  }

  /// The parts that tell most come first, in case a slow card runs out of time.
  void check_gpu() {
    check_villin();
    for (const std::string name : {"dhfr", "apoa1"}) set_up(name);
    for (const std::string name : {"apoa1", "dhfr", "villin"})
      compare_speeds(name, kRounds, kRound);
    with("dhfr", "forces",
         [&](TimedSystem& system, Findings& found) { check_forces(system, device_, found); });
    with("dhfr", "repeats",
         [](TimedSystem& system, Findings& found) { check_repeats(system, kBriefRun, found); });
    with("apoa1", "gaps_s", [&](TimedSystem& large, Findings& found) {
      TimedSystem& other = systems_.at(systems_.contains("dhfr") ? "dhfr" : "apoa1");
      const auto gaps = gaps_between(
          {other.unit(other.steps_lasting(kUnitBeforeGap)),
           large.unit(large.steps_lasting(kUnitBeforeGap)), large.unit(large.steps_lasting({}))},
          hooks_);
      if (&other != &large) found["after_another_project"] = gaps.at(0);
      found["after_the_same_project"] = gaps.at(1);
    });
    for (const std::string name : {"villin", "dhfr", "apoa1"}) {
      with(name, "ns_per_day_by_setting", [](TimedSystem& system, Findings& found) {
        time_each_setting(system, kBriefRun, found);
      });
    }
    with("apoa1", "on_a_busy_machine", [](TimedSystem& system, Findings& found) {
      const RunResult result = system.run_on_busy_machine(kBusyRun);
      found = {{"ns_per_day", result.ns_per_day()}, {"ended_with", to_json(result.settings)}};
    });
  }

  /// A run on the CPU only tests the pack.
  void check_pack() {
    check_villin();
    compare_speeds("villin", 1, {});
  }

  void check_villin() {
    set_up("villin");
    with("villin", "libraries", list_libraries);
    with("villin", "forces",
         [&](TimedSystem& system, Findings& found) { check_forces(system, device_, found); });
    with("villin", "kill_and_resume", [](TimedSystem& system, Findings& found) {
      check_kill_and_resume(system, kRound, found);
    });
    with("villin", "replay",
         [](TimedSystem& system, Findings& found) { check_replay(system, kBriefRun, found); });
  }

  void compare_speeds(const std::string& name, int rounds, Duration length) {
    with(name, "speed", [&](TimedSystem& system, Findings& found) {
      found = to_json(system.compare_with_baseline(rounds, length)).as_object();
    });
  }

  void set_up(const std::string& name) {
    const bool works = report_.attempt(name, [&](Findings& found) {
      TimedSystem& system = systems_
                                .try_emplace(name, os::program_folder() / "../examples" / name,
                                             device_, hooks_, kind_)
                                .first->second;
      found["atoms"] = system.trial().facts().atoms;
      if (const auto settings = system.tune()) found["tuned_to"] = to_json(*settings);
    });
    if (!works) systems_.erase(name);
  }

  void with(const std::string& name, const std::string& part,
            const std::function<void(TimedSystem&, Findings&)>& check) {
    if (!systems_.contains(name)) return;
    report_.attempt(fmt::format("{}_{}", name, part),
                    [&](Findings& found) { check(systems_.at(name), found); });
  }

  os::ScratchFolder cache_;
  CheckReport report_;
  DeviceInfo device_;
  CoreHooks hooks_;
  std::optional<Hash> kind_;
  std::map<std::string, TimedSystem> systems_;
};

void check(const std::string& device, Confinement sandbox, const fs::path& report_file) {
  std::stop_source out_of_time;
  const std::jthread timer([&](const std::stop_token& done) {
    os::pause_for(kTimeLimit, done);
    out_of_time.request_stop();
  });
  GpuCheck(report_file, out_of_time.get_token()).run(device, sandbox);
}

}  // namespace
}  // namespace foldpost

int main(int argc, char** argv) {
  using namespace foldpost;
  std::string device = "cuda:0";
  std::string sandbox = "full";
  fs::path report = "gpu-check.json";
  return run_program(
      {.name = "foldpost-gpu-check",
       .purpose = "Tests a device in the sandbox, measures its speed, and writes a report.",
       .example = "gpu-check/run --device cuda:0"},
      std::span(argv, argc), [&](Command program) {
        program.option("--device DEVICE", device, "cuda:0 by default; cpu tests the pack itself")
            .option("--sandbox LEVEL", sandbox, "full (the default), no-network or off")
            .option("--report FILE", report, "Where the report goes (default gpu-check.json)")
            .action([&] { check(device, parse_confinement(sandbox), report); });
      });
}
