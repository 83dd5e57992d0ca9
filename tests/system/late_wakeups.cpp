// Preloaded by `./dev test --late`. A program's background threads wait on an os::Event, and this
// wakes them late at random, as a busy machine may. A test or a decision that counts on such a
// thread being quick then fails often, instead of once in a hundred runs.

#include <dlfcn.h>
#include <pthread.h>

#include <cerrno>
#include <chrono>
#include <random>
#include <string_view>
#include <thread>

namespace {

constexpr int kLongestDelayMs = 600;

std::chrono::milliseconds draw_delay() {
  thread_local std::minstd_rand random(std::random_device{}());
  // Half are on time, so that threads also overtake each other.
  return std::chrono::milliseconds(
      std::uniform_int_distribution(-kLongestDelayMs, kLongestDelayMs)(random));
}

}  // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int pthread_cond_timedwait(pthread_cond_t* condition, pthread_mutex_t* mutex,
                                      const timespec* until) {
  // Without a version, the lookup may find the function for glibc's older conditions.
  static auto* const wait = reinterpret_cast<decltype(&pthread_cond_timedwait)>(
      dlvsym(RTLD_NEXT, "pthread_cond_timedwait", "GLIBC_2.3.2"));
  const int outcome = wait(condition, mutex, until);
  const std::string_view program = program_invocation_short_name;
  if (program.starts_with("foldpost") && program != "foldpost-core") {
    pthread_mutex_unlock(mutex);
    std::this_thread::sleep_for(draw_delay());
    pthread_mutex_lock(mutex);
  }
  return outcome;
}
