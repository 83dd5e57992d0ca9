#pragma once

#include <string>

namespace foldpost::core {

inline constexpr auto kUnstable = "the simulation is unstable";

/// One of OpenMM's messages, with the driver's own words for its error, and led by the kind of
/// trouble if that is known: no memory, a lost device, kernels that do not load, or instability.
std::string diagnose(const std::string& message);

}  // namespace foldpost::core
