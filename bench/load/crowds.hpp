#pragma once

// What crowds of light clients do to a work server with the benchmark's project.

#include "common/os/file.hpp"

namespace foldpost::bench {

struct Crowd {
  /// Holds the directory.
  fs::path network;
  std::string origin;
  std::int64_t clients = 500;
  std::int64_t units = 0;
};

struct Pace {
  /// Cycles begin at this rate, at random moments. Without it, as soon as a client is free.
  std::optional<double> per_second;
  /// No cycle begins once this file exists.
  std::optional<fs::path> until;
};

struct CycleFigures {
  std::int64_t receipts = 0;
  std::int64_t result_bytes = 0;
  std::int64_t retries = 0;
  /// For each ticket, from when its cycle was due: waiting for a client, TLS and retries included.
  std::vector<double> assign_ms;
};

/// Each client is a thread, and opens a new connection for each cycle.
CycleFigures run_cycles(const Crowd& crowd, const Pace& pace);

/// Computes the units, prints a line, waits for one, and then brings the results to `collector`.
void sit_out_outage(const Crowd& crowd, const std::string& collector);

struct FleetFigures {
  double tickets_per_s = 0;
  double heartbeats_per_s = 0;
  double heartbeats_per_s_on_new_connections = 0;
  std::int64_t heartbeats = 0;
};

/// Takes each unit for a device of its own, prints a line, waits for one, and then sends
/// heartbeats. It returns no result.
FleetFigures keep_tickets_out(const Crowd& crowd);

/// For each line of its input, every client plays so many cycles, and a line is printed.
void play_rounds(const Crowd& crowd);

}  // namespace foldpost::bench
