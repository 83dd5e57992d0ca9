#pragma once

// This process's share of the processors, and a thread's standing with the scheduler.

#include "common/os/file.hpp"

namespace foldpost::os {

/// How many this process can keep busy, within its affinity and its container's quota.
unsigned usable_processors();

/// The calling thread, and those that it starts, get little while anything else wants to run.
void lower_thread_priority();
/// The calling thread runs soon after it wakes, also on a busy processor. It gets no more time.
void prefer_quick_wake_ups();
/// How long a thread, named by its folder in /proc, has been ready to run with no processor.
std::chrono::nanoseconds time_kept_waiting(const fs::path& thread = "/proc/thread-self");

}  // namespace foldpost::os
