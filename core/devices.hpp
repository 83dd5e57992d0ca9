#pragma once

#include <map>
#include <string>

#include "common/runner/jobs.hpp"

namespace OpenMM {
class Platform;
}

namespace foldpost::core {

struct Device {
  DeviceInfo info;
  OpenMM::Platform* platform = nullptr;
  /// What selects this device among its platform's.
  std::map<std::string, std::string> selector;

  [[nodiscard]] bool is_gpu() const { return !selector.empty(); }
  [[nodiscard]] std::map<std::string, std::string> properties(const std::string& precision) const;
  /// "OpenMM 8.6.1, CUDA, mixed".
  [[nodiscard]] std::string engine(const std::string& precision) const;
};

/// Throws Error that says why there is no such device. The first call loads OpenMM's plugins, and
/// XML with Drude or AMOEBA forces cannot be read before that.
Device find_device(const std::string& id);

/// CUDA wherever a CUDA device works, else HIP, else OpenCL, else the CPU.
DeviceChoice choose_device(const DeviceJob& job);

}  // namespace foldpost::core
