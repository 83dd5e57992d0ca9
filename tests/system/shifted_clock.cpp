// Preloaded into a program under test to give it a wrong calendar, so that the programs themselves
// need no switch for it. The file that SHIFTED_CLOCK names holds "+ MS" for an offset or "= MS" for
// a clock that stands still, and may change at any time. Steady clocks are left alone.

#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <string_view>

namespace {

std::chrono::nanoseconds calendar() {
  timespec real{};
  clock_gettime(CLOCK_REALTIME, &real);
  const auto now = std::chrono::seconds(real.tv_sec) + std::chrono::nanoseconds(real.tv_nsec);
  const char* file = std::getenv("SHIFTED_CLOCK");
  // A server's PostgreSQL inherits this library.
  if (file == nullptr || !std::string_view(program_invocation_short_name).starts_with("foldpost")) {
    return now;
  }
  char mode = '+';
  long milliseconds = 0;
  std::ifstream(file) >> mode >> milliseconds;
  return std::chrono::milliseconds(milliseconds) +
         (mode == '+' ? now : std::chrono::nanoseconds::zero());
}

}  // namespace

std::chrono::system_clock::time_point std::chrono::system_clock::now() noexcept {
  return time_point(calendar());
}

// What OpenSSL and libcurl ask.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" time_t time(time_t* result) noexcept {
  const time_t seconds = std::chrono::duration_cast<std::chrono::seconds>(calendar()).count();
  if (result != nullptr) *result = seconds;
  return seconds;
}
