#pragma once

// What each platform's driver says of its devices. Each throws Error that says why it has none.

#include "common/runner/jobs.hpp"

namespace foldpost::core {

/// In the driver's order, with those that cannot be used.
std::vector<DeviceChoice> cuda_cards();
std::vector<DeviceChoice> hip_cards();
/// Also devices that are not GPUs.
std::vector<DeviceChoice> opencl_cards();

/// The driver's own words for one of CUDA's errors.
std::string cuda_error_text(int error);
/// The error with which a card refuses a context, as OpenMM would write it. Empty if it gives one.
std::optional<std::string> why_no_cuda_context(int index);

/// From the first four bytes, as `nvidia-smi -L` shows them.
std::string id_from_uuid(std::string_view bytes);
/// From "0000:03:00.0".
std::string id_from_slot(std::string_view pci);

}  // namespace foldpost::core
