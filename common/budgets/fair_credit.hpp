#pragma once

// Credit that lets one device earn about the same in an hour on any project.

#include "common/budgets/device_record.hpp"
#include "common/budgets/step_cost.hpp"

namespace foldpost {

/// What the device says that it is, unless it has been too fast for a CPU.
Processor processor_of(const DeviceRecord& device);

/// In seconds, on a processor of which nothing more is known.
double usual_step_time(std::int64_t atoms, Processor processor);

/// A ticket's terms, for a run that costs as much as `atoms`.
CreditTerms credit_terms(const ProjectSettings& project, std::int64_t atoms, const StepCost& cost,
                         Processor processor, bool good_standing);

/// The most that a key which is limited to a group may have a project pay, unless staff say more.
inline constexpr double kUsualCreditCeiling = 10;
/// What a run pays, over the fair credit for its atoms, with the bonus or without. Its
/// `cost_atoms` are only its owner's word, so they add to what it pays, and not to what is fair.
double multiple_of_fair_credit(const ProjectSettings& project, const RunFacts& run);

}  // namespace foldpost
