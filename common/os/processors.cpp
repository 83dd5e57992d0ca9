#include "common/os/processors.hpp"

#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <sstream>

namespace foldpost::os {
namespace {

/// In processors, rounded up. A control group has the first file or, in version 1, the other two.
std::optional<std::int64_t> quota_of(const fs::path& group) {
  std::istringstream limit(read_system_file(group / "cpu.max") +
                           read_system_file(group / "cpu.cfs_quota_us") +
                           read_system_file(group / "cpu.cfs_period_us"));
  std::int64_t time = 0;
  std::int64_t period = 0;
  if (!(limit >> time >> period) || time <= 0 || period <= 0) return std::nullopt;
  return (time + period - 1) / period;
}

/// Ours and those above it, whose quotas bind us too.
std::vector<fs::path> control_groups() {
  std::vector<fs::path> groups;
  std::istringstream lines(read_system_file("/proc/self/cgroup"));
  for (std::string number, controllers, path; std::getline(lines, number, ':') &&
                                              std::getline(lines, controllers, ':') &&
                                              std::getline(lines, path);) {
    if (!controllers.empty() && !std::ranges::contains(split(controllers, ","), "cpu")) continue;
    fs::path group = groups.emplace_back(fs::path("/sys/fs/cgroup") / controllers);
    for (const fs::path& part : fs::path(path).relative_path()) groups.push_back(group /= part);
  }
  return groups;
}

/// The kernel's sched_attr, which the C library that we build against lacks.
struct SchedulingAttributes {
  std::uint32_t size = sizeof(SchedulingAttributes);
  std::uint32_t policy = 0;
  std::uint64_t flags = 0;
  std::int32_t nice = 0;
  std::uint32_t priority = 0;
  std::uint64_t slice_ns = 0;
  std::uint64_t deadline_ns = 0;
  std::uint64_t period_ns = 0;
};

}  // namespace

unsigned usable_processors() {
  cpu_set_t allowed;
  std::int64_t count = ::sched_getaffinity(0, sizeof allowed, &allowed) == 0
                           ? CPU_COUNT(&allowed)
                           : ::sysconf(_SC_NPROCESSORS_ONLN);
  for (const fs::path& group : control_groups()) {
    count = std::min(count, quota_of(group).value_or(count));
  }
  return static_cast<unsigned>(count);
}

void lower_thread_priority() {
  constexpr int kNicest = 19;
  ::setpriority(PRIO_PROCESS, 0, kNicest);
  const sched_param none{};
  ::sched_setscheduler(0, SCHED_IDLE, &none);
}

// From Linux 6.12, a thread with a shorter time slice than the running one takes its place at once.
void prefer_quick_wake_ups() {
  constexpr std::uint64_t kShortestSliceNs = 100'000;
  SchedulingAttributes attributes;
  if (::syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0) return;
  attributes.slice_ns = kShortestSliceNs;
  ::syscall(SYS_sched_setattr, 0, &attributes, 0);
}

std::chrono::nanoseconds time_kept_waiting(const fs::path& thread) {
  std::int64_t running_ns = 0;
  std::int64_t waiting_ns = 0;
  std::istringstream(read_system_file(thread / "schedstat")) >> running_ns >> waiting_ns;
  return std::chrono::nanoseconds(waiting_ns);
}

}  // namespace foldpost::os
