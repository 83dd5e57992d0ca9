#pragma once

// Amounts of data, as people write and read them. A kB is 1,000 bytes and a KiB 1,024.

#include <cstdint>
#include <string>
#include <string_view>

namespace foldpost {

inline constexpr std::int64_t kKB = 1000;
inline constexpr std::int64_t kMB = 1000 * kKB;

/// Reads "500 MB", "1.5GB" or "2 GiB". Throws BadInput.
std::int64_t parse_bytes(std::string_view text);
/// Reads "500 kB/s", "2 Mbit/s" or "2 Mbps" as bytes a second. Throws BadInput.
std::int64_t parse_rate(std::string_view text);

/// "950 B", "1.52 MB".
std::string describe_bytes(std::int64_t bytes);

}  // namespace foldpost
