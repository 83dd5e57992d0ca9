#pragma once

#include <array>
#include <mutex>

#include "client/network/data_use.hpp"
#include "client/network/rate_limiter.hpp"
#include "common/os/clock.hpp"
#include "common/os/disk.hpp"

namespace foldpost {

/// The owner's connection: its rates, its hours and its monthly cap. Any thread may call it.
class MeteredNetwork final : public net::TrafficMeter {
 public:
  MeteredNetwork(os::Disk& disk, const os::Clock& clock, fs::path client_folder,
                 const NetworkRules& rules);
  MeteredNetwork(const MeteredNetwork&) = delete;
  MeteredNetwork& operator=(const MeteredNetwork&) = delete;
  ~MeteredNetwork() override;

  /// For one thread. Follows the rules and the clock, and saves the count now and then. Says
  /// whether the line has opened or closed since the last call, or is closed for another reason.
  bool update(const NetworkRules& rules);

  /// Set while there may be no traffic.
  [[nodiscard]] std::optional<std::string> why_closed() const;
  [[nodiscard]] DataStatus month() const;
  /// For a ServerLink.
  [[nodiscard]] net::ClientOptions options(Duration stall_limit);

  [[nodiscard]] std::optional<std::int64_t> rate_limit(net::Direction direction) const override;
  void require_open() const override;
  void pace(net::Direction direction, std::int64_t bytes, const std::stop_token& stop) override;
  void count(std::int64_t up, std::int64_t down) override;

 private:
  void save(const DataUse& use);

  os::Disk& disk_;
  const os::Clock& clock_;
  fs::path folder_;
  mutable std::mutex mutex_;
  NetworkRules rules_;
  DataUse use_;
  /// As of the last update, but with every byte since.
  DataStatus month_;
  LocalTime today_;
  std::optional<std::string> closed_;
  std::int64_t unsaved_ = 0;
  Instant saved_at_;
  std::array<RateLimiter, 2> limiters_;
};

}  // namespace foldpost
