#pragma once

#include <optional>

#include "common/runner/jobs.hpp"

namespace foldpost::core {

/// A card as NVIDIA's management library knows it. A reading is empty if it cannot tell.
class NvmlCard {
 public:
  /// Empty for another maker's device, or without the library.
  static std::optional<NvmlCard> find(const DeviceInfo& device);

  /// In degrees Celsius.
  [[nodiscard]] std::optional<double> temperature() const;
  [[nodiscard]] std::optional<std::int64_t> free_bytes() const;

 private:
  void* library_ = nullptr;
  void* card_ = nullptr;
};

}  // namespace foldpost::core
