// Preloaded so that a core sees a quiet or a busy machine, whatever the other tests are doing. The
// file that WAITING_TIME names takes the place of the kernel's account of the core's thread.

#include <fcntl.h>

#include <cstdarg>
#include <cstdlib>
#include <string_view>

// NOLINTNEXTLINE(cert-dcl50-cpp,modernize-avoid-variadic-functions,readability-inconsistent-declaration-parameter-name)
extern "C" int open(const char* path, int flags, ...) {
  std::va_list rest;
  va_start(rest, flags);
  const auto mode = va_arg(rest, mode_t);
  va_end(rest);
  if (std::string_view(path) == "/proc/thread-self/schedstat") path = std::getenv("WAITING_TIME");
  return ::openat(AT_FDCWD, path, flags, mode);
}
