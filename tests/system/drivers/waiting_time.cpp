// Preloaded so that a core sees a quiet or a busy machine, whatever the other tests are doing. The
// file that WAITING_TIME names takes the place of the kernel's account of the core's thread.
// Without that variable, the thread has waited another hour at each look.

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdlib>
#include <string>

namespace {

int open_account() {
  if (const char* file = std::getenv("WAITING_TIME")) return ::openat(AT_FDCWD, file, O_RDONLY);
  static long hours = 0;
  const std::string account = "0 " + std::to_string(++hours * 3'600'000'000'000);
  const int file = ::memfd_create("schedstat", 0);
  return ::pwrite(file, account.data(), account.size(), 0) < 0 ? -1 : file;
}

}  // namespace

// NOLINTNEXTLINE(cert-dcl50-cpp,modernize-avoid-variadic-functions,readability-inconsistent-declaration-parameter-name)
extern "C" int open(const char* path, int flags, ...) {
  std::va_list rest;
  va_start(rest, flags);
  const auto mode = va_arg(rest, mode_t);
  va_end(rest);
  if (std::string_view(path) == "/proc/thread-self/schedstat") return open_account();
  return ::openat(AT_FDCWD, path, flags, mode);
}
