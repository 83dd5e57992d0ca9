#pragma once

// The parts of the GPU check. Each fills in what it finds, and throws if that is a failure.

#include "packaging/gpu-check/speeds.hpp"

namespace foldpost {

using Findings = boost::json::object;

/// Leaves `hooks` at the tightest level that works. A kernel with no Landlock is no failure.
/// Gives the device's kind.
std::optional<Hash> check_sandbox(const DeviceInfo& device, CoreHooks& hooks, Findings& found);
void check_forces(TimedSystem& system, const DeviceInfo& device, Findings& found);
void list_libraries(const TimedSystem& system, Findings& found);
void time_each_setting(const TimedSystem& system, Duration length, Findings& found);
void check_kill_and_resume(TimedSystem& system, Duration length, Findings& found);
/// Whether two runs from one state and seed end alike, with DeterministicForces and without.
void check_repeats(const TimedSystem& system, Duration length, Findings& found);
/// Runs a unit of two stretches, and then its second again as another donor would.
void check_replay(TimedSystem& system, Duration length, Findings& found);

}  // namespace foldpost
