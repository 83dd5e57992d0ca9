#pragma once

#include <dlfcn.h>

#include "common/base/error.hpp"

namespace foldpost::core {

/// A function of a driver's library, which only some machines have and so is never linked.
/// `library` is as dlsym() takes it.
template <class Function>
Function* driver_function(void* library, const char* name) {
  void* const address = ::dlsym(library, name);
  if (address == nullptr) throw Error("the driver lacks {}: update it", name);
  return reinterpret_cast<Function*>(address);
}

}  // namespace foldpost::core
