#pragma once

#include <functional>
#include <optional>

#include "common/runner/jobs.hpp"

namespace foldpost::core {

/// Gives degrees Celsius, or nothing if it cannot tell.
using Thermometer = std::function<std::optional<double>()>;

/// NVIDIA's management library, else the kernel's sensor for the card's slot.
Thermometer thermometer_of(const DeviceInfo& device);

}  // namespace foldpost::core
