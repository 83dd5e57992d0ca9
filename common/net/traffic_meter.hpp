#pragma once

#include <cstdint>
#include <optional>
#include <stop_token>

namespace foldpost::net {

enum class Direction : std::uint8_t { up, down };

/// Paces and counts the traffic of any number of HttpClients. Any thread may call it.
class TrafficMeter {
 public:
  virtual ~TrafficMeter() = default;

  /// In bytes a second.
  [[nodiscard]] virtual std::optional<std::int64_t> rate_limit(Direction direction) const = 0;
  /// Throws Error if there may be no traffic just now.
  virtual void require_open() const = 0;
  /// Blocks until `bytes` more of a body may pass, or a stop request.
  virtual void pace(Direction direction, std::int64_t bytes, const std::stop_token& stop) = 0;
  /// What has crossed the wire, with every header.
  virtual void count(std::int64_t up, std::int64_t down) = 0;
};

}  // namespace foldpost::net
