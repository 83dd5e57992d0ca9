#include "common/budgets/fair_credit.hpp"

#include <algorithm>
#include <cmath>

namespace foldpost {
namespace {

constexpr double kPointsForReferenceSecond = 100;
/// In reference GPUs.
constexpr double kUsualCpuSpeed = 0.005;
constexpr double kFastestCpuSpeed = 0.2;
/// Hosts' timings move a project's cost, and dawdling must not buy much.
constexpr double kMostCorrection = 3;
/// Every unit's bonus is brought to what one of this length would earn.
constexpr Duration kStandardUnit = 2h;

double usual_speed(Processor processor) {
  return processor == Processor::cpu ? kUsualCpuSpeed : 1;
}

double bonus_after(double seconds, const ProjectSettings& project) {
  return std::clamp(
      std::sqrt(project.bonus_k * to_seconds(project.deadline) / std::max(seconds, 1.0)), 1.0,
      project.bonus_cap);
}

}  // namespace

Processor processor_of(const DeviceRecord& device) {
  return device.traits.platform == "cpu" && device.speed().value_or(0) < kFastestCpuSpeed
             ? Processor::cpu
             : Processor::gpu;
}

double usual_step_time(std::int64_t atoms, Processor processor) {
  return usual_step_cost(atoms, processor) / usual_speed(processor);
}

CreditTerms credit_terms(const ProjectSettings& project, std::int64_t atoms, const StepCost& cost,
                         Processor processor, bool good_standing) {
  CreditTerms terms{.base = project.credit,
                    .full_steps = project.steps,
                    .bonus_k = project.bonus_k,
                    .bonus_cap = project.bonus_cap,
                    .good_standing = good_standing};
  if (!project.fair_credit.value_or(false)) return terms;
  const double work_s = static_cast<double>(project.steps) * usual_step_cost(atoms, processor) *
                        std::clamp(cost.factor, 1 / kMostCorrection, kMostCorrection);
  double points = kPointsForReferenceSecond * work_s;
  // The bonus alone would pay short units five times what it pays long ones.
  if (good_standing) {
    const double speed = usual_speed(processor);
    points *= bonus_after(to_seconds(kStandardUnit) / speed, ProjectSettings()) /
              bonus_after(work_s / speed, project);
  }
  terms.base = std::llround(std::clamp(points, 1.0, static_cast<double>(kMaxCredit)));
  return terms;
}

double multiple_of_fair_credit(const ProjectSettings& project, const RunFacts& run) {
  const ProjectSettings fair{.steps = project.steps, .fair_credit = true};
  const double seconds = static_cast<double>(project.steps) * usual_step_cost(run.atoms);
  const auto multiple = [&](bool with_bonus) {
    const auto pay_of = [&](const ProjectSettings& settings, std::int64_t atoms) {
      return static_cast<double>(
                 credit_terms(settings, atoms, {}, Processor::gpu, with_bonus).base) *
             (with_bonus ? bonus_after(seconds, settings) : 1);
    };
    return pay_of(project, run.costed_atoms()) / pay_of(fair, run.atoms);
  };
  return std::max(multiple(false), multiple(true)) *
         std::max(project.bonus_cap / fair.bonus_cap, 1.0);
}

}  // namespace foldpost
