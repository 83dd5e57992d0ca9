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

}  // namespace foldpost
