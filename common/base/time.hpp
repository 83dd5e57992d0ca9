#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace foldpost {

using namespace std::chrono_literals;

using Duration = std::chrono::milliseconds;
/// Calendar time. A server's is trusted; a volunteer's may be years off.
using Time = std::chrono::sys_time<Duration>;
/// Time that never steps, for waits. It means nothing to another process.
using Instant = std::chrono::time_point<std::chrono::steady_clock, Duration>;

inline double to_seconds(Duration length) {
  return std::chrono::duration<double>(length).count();
}

inline Duration from_seconds(double seconds) {
  return std::chrono::round<Duration>(std::chrono::duration<double>(seconds));
}

/// Reads "90s", "15m", "1.5h" or "2d".
Duration parse_duration(std::string_view text);
/// "45 s", "12 min", "2.5 h" or "3 days".
std::string describe(Duration length);
/// "2026-08-02 21:29:05 UTC".
std::string describe(Time time);

}  // namespace foldpost
