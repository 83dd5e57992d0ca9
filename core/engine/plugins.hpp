#pragma once

#include <string>

#include "common/os/file.hpp"

namespace OpenMM {
class Platform;
}

namespace foldpost::core {

/// The folder that holds OpenMM and the libraries that come with it.
fs::path library_folder();

/// Loads its plugins, and the CPU's, but no other platform's: a driver that is not needed must not
/// slow or crash us. Throws Error that says why it cannot be had.
OpenMM::Platform& platform_named(const std::string& name);
/// For driver_function(): a platform's plugin, with the libraries that it has brought in.
void* libraries_of(const std::string& platform);

}  // namespace foldpost::core
