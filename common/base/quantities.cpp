#include "common/base/quantities.hpp"

#include <array>
#include <charconv>
#include <cmath>
#include <map>
#include <optional>

#include "common/base/error.hpp"
#include "common/base/text.hpp"

namespace foldpost {
namespace {

constexpr double kMaxBytes = 1e18;

/// `text` is a number and a prefix, such as "1.5 Gi".
std::optional<std::int64_t> scaled(std::string_view text, double bytes_each) {
  static const std::map<std::string, double> prefixes{
      {"", 1},        {"k", 1e3},     {"m", 1e6},     {"g", 1e9},    {"t", 1e12},
      {"ki", 0x1p10}, {"mi", 0x1p20}, {"gi", 0x1p30}, {"ti", 0x1p40}};
  double count = 0;
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), count);
  const auto prefix = prefixes.find(lower_case(trimmed({rest, text.end()})));
  if (error != std::errc{} || prefix == prefixes.end()) return std::nullopt;
  const double bytes = count * prefix->second * bytes_each;
  return bytes >= 0 && bytes <= kMaxBytes ? std::optional(std::llround(bytes)) : std::nullopt;
}

}  // namespace

std::int64_t parse_bytes(std::string_view text) {
  if (lower_case(text).ends_with('b')) {
    if (const auto bytes = scaled(text.substr(0, text.size() - 1), 1)) return *bytes;
  }
  throw BadInput("'{}' is not an amount of data: write it like 500 MB or 1.5 GB",
                 printable(text, 40));
}

std::int64_t parse_rate(std::string_view text) {
  constexpr double kBit = 0.125;
  // Not "b/s", which people write for both.
  static const std::map<std::string_view, double> units{
      {"B/s", 1}, {"Bps", 1}, {"bit/s", kBit}, {"bit", kBit}, {"bps", kBit}};
  for (const auto& [unit, bytes_each] : units) {
    if (!text.ends_with(unit)) continue;
    if (const auto rate = scaled(text.substr(0, text.size() - unit.size()), bytes_each)) {
      return *rate;
    }
  }
  throw BadInput("'{}' is not a rate: write it like 500 kB/s for bytes, or 2 Mbit/s for bits",
                 printable(text, 40));
}

std::string describe_bytes(std::int64_t bytes) {
  constexpr std::array kUnits{"B", "kB", "MB", "GB", "TB", "PB", "EB"};
  auto count = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; count >= 999.5; ++unit) count /= 1000;
  return fmt::format("{:.3g} {}", count, kUnits.at(unit));
}

}  // namespace foldpost
