#include "common/base/time.hpp"

#include <fmt/chrono.h>

#include <charconv>
#include <cmath>
#include <map>

#include "common/base/error.hpp"
#include "common/base/text.hpp"

namespace foldpost {

Duration parse_duration(std::string_view text) {
  static const std::map<std::string_view, Duration> units{{"s", 1s},  {"m", 1min},  {"min", 1min},
                                                          {"h", 1h},  {"hour", 1h}, {"hours", 1h},
                                                          {"d", 24h}, {"day", 24h}, {"days", 24h}};
  constexpr double kMaxCount = 1e9;
  double count = 0;
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), count);
  const auto unit = units.find(trimmed({rest, text.end()}));
  const bool in_range = count >= 0 && count <= kMaxCount;
  if (error != std::errc{} || unit == units.end() || !in_range) {
    throw BadInput("'{}' is not a length of time: write it like 90s, 15m, 12h or 2d", text);
  }
  return Duration{std::llround(count * static_cast<double>(unit->second.count()))};
}

std::string describe(Duration length) {
  const double seconds = to_seconds(length);
  if (length < 2min) return fmt::format("{:.3g} s", seconds);
  if (length < 2h) return fmt::format("{:.0f} min", seconds / 60);
  if (length < 48h) return fmt::format("{:.3g} h", seconds / 3600);
  return fmt::format("{:.4g} days", seconds / 86400);
}

std::string describe(Time time) {
  return fmt::format("{:%F %T} UTC", std::chrono::floor<std::chrono::seconds>(time));
}

}  // namespace foldpost
