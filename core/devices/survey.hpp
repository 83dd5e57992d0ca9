#pragma once

#include "common/runner/jobs.hpp"

namespace foldpost::core {

/// What one platform offers.
struct Listing {
  std::string platform;
  std::vector<DeviceChoice> cards;
  /// Why it has no GPU, if it has none.
  std::string problem;
};

/// Whose cards a variable has picked, as a cluster does. No other maker's driver heeds it.
struct GivenCards {
  bool nvidia = false;
  bool amd = false;
};

/// Each GPU once, by the first platform that can use it and with the others as fallbacks, and then
/// the CPU.
Survey combine(const std::vector<Listing>& best_first, GivenCards given = {});

Survey survey_devices(const SurveyJob& job);

/// The first of the survey that can take a step.
DeviceChoice choose_device(const DeviceJob& job);

}  // namespace foldpost::core
