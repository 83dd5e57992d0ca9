// Times units on cuda:0, through the client's runner and with its default settings. It prints JSON.

#include "common/program/command_line.hpp"
#include "packaging/gpu-check/speeds.hpp"

namespace foldpost {
namespace {

struct Plan {
  /// Two projects.
  fs::path first;
  fs::path second;
  /// A folder that the sandbox must leave open, for the driver.
  fs::path driver;
  fs::path kernel_cache;
  std::int64_t rounds = 0;
  Duration round{};
  /// Long enough for the next unit to be set up meanwhile, with no kernels in the cache.
  Duration before_gap{};
};

Json measure(const Plan& plan) {
  const DeviceInfo device = run_core(SurveyJob{.devices = {"cuda:0"}}).devices.at(0).device;
  CoreHooks hooks{.setup = usual_setup(device)};
  hooks.setup.sandbox = {.level = Confinement::full, .readable = {plan.driver}};
  hooks.setup.kernel_cache = plan.kernel_cache;
  // The stand-in computes no forces, so no self-test could give it a kind.
  TimedSystem first(plan.first, device, hooks, Hash());
  TimedSystem second(plan.second, device, hooks, Hash());
  const auto settings = first.tune();
  const SpeedRatios quiet = first.compare_with_baseline(static_cast<int>(plan.rounds), plan.round);
  std::vector<double> busy_ratios;
  for (std::int64_t round = 0; round < plan.rounds; ++round) {
    const double on_quiet =
        run_core(first.unit(first.steps_lasting(plan.round)), hooks).ns_per_day();
    busy_ratios.push_back(first.run_on_busy_machine(plan.round).ns_per_day() / on_quiet);
  }
  // The second project is new to the device: it has no kernels and no tuning yet.
  const std::int64_t steps = first.steps_lasting(plan.before_gap);
  const auto gaps = gaps_between(
      {first.unit(steps), first.unit(steps), second.unit(first.steps_lasting({}))}, hooks);
  RunJob halves = first.unit(first.steps_lasting(plan.round));
  halves.unit.stretch_steps = (halves.unit.steps + 1) / 2;
  halves.limits.kept_states = 1;
  const Duration set_up = run_core(halves, hooks).stretch_set_ups.value_or(Duration());
  Json figures = to_json(quiet);
  figures.as_object().insert({{"atoms", first.trial().facts().atoms},
                              {"settings", to_json(settings)},
                              {"stretch_set_up_s", to_seconds(set_up)},
                              {"busy_ratio", median_of(busy_ratios)},
                              {"busy_ratios", to_json(busy_ratios)},
                              {"gap_s", std::ranges::max(gaps)},
                              {"gap_same_project_s", gaps.at(0)},
                              {"gap_other_project_s", gaps.at(1)}});
  return figures;
}

}  // namespace
}  // namespace foldpost

int main(int argc, char** argv) {
  using namespace foldpost;
  Plan plan;
  return run_program(
      {.name = "gpu-engine",
       .purpose = "The engine of ./dev bench gpu.",
       .example = "gpu-engine one two driver kernels 5 10s 30s"},
      std::span(argv, argc), [&](Command program) {
        program.required("FIRST", plan.first, "A project")
            .required("SECOND", plan.second, "Another")
            .required("DRIVER", plan.driver, "The driver's folder")
            .required("KERNELS", plan.kernel_cache, "A folder for compiled kernels")
            .required("ROUNDS", plan.rounds, "Of each comparison")
            .required("ROUND", plan.round, "How long a unit runs in each")
            .required("BEFORE_GAP", plan.before_gap, "How long one runs before a gap")
            .action([&] { fmt::println("{}", boost::json::serialize(measure(plan))); });
      });
}
