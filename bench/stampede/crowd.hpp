#pragma once

#include "bench/stampede/retry_policy.hpp"

namespace foldpost::bench {

struct CrowdReport {
  Policy policy = Policy::foldpost;
  std::int64_t connections = 0;
  std::int64_t tickets = 0;
  std::int64_t requests = 0;
  double drain_s = 0;
  /// The most retries in one second.
  std::int64_t peak_retries = 0;
};

/// Opens a TLS connection for each of `hosts` to the work server of the network whose folder is
/// given. Once all are open, each asks for a ticket until it has one, or three minutes have passed.
CrowdReport rush(const fs::path& network, std::int64_t hosts, Policy policy);

}  // namespace foldpost::bench
