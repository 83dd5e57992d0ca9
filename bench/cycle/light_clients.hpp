#pragma once

#include "common/os/file.hpp"

namespace foldpost::bench {

struct Crowd {
  /// Holds the directory.
  fs::path network;
  std::string origin;
  std::int64_t clients = 500;
  std::int64_t cycles = 0;
  /// Cycles begin at this rate, at random moments. Without it, as soon as a client is free.
  std::optional<double> per_second;
};

struct CrowdFigures {
  std::int64_t receipts = 0;
  std::int64_t result_bytes = 0;
  /// Replies that said to come back later.
  std::int64_t retries = 0;
  /// For each ticket, from when its cycle was due: waiting for a client, TLS and retries included.
  std::vector<double> assign_ms;
};
FOLDPOST_FIELDS(CrowdFigures, receipts, result_bytes, retries, assign_ms)

/// Each client is a thread with keys of its own, and opens a new connection for each cycle.
CrowdFigures run_cycles(const Crowd& crowd);

}  // namespace foldpost::bench
