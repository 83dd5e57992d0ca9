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

/// Each GPU once, by the first platform that can use it and with the others as fallbacks, and then
/// the CPU.
/// If `cards_were_given`, as by a cluster, only the first platform that has any cards brings some
/// to use.
Survey combine(const std::vector<Listing>& best_first, bool cards_were_given = false);

Survey survey_devices(const SurveyJob& job);

/// The first of the survey that can take a step.
DeviceChoice choose_device(const DeviceJob& job);

}  // namespace foldpost::core
