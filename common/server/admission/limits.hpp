#pragma once

#include "common/net/connection_table.hpp"
#include "common/os/file.hpp"

namespace foldpost {

/// The limits that server.toml can change. The member values are the defaults.
struct AdmissionLimits {
  net::ConnectionLimits connections{.total = 15'000, .per_address = 2'000};
  /// Requests for tickets, and offers.
  std::int64_t requests_per_second = 2'000;
  /// Requests of any kind.
  std::int64_t requests_per_second_per_address = 500;
  /// Requests to the public site.
  std::int64_t pages_per_second_per_address = 50;
  /// Uploads at once, and as many downloads. An address may have a quarter of each.
  std::int64_t transfers = 400;
  std::int64_t keep_free_bytes = kGiB;
};

}  // namespace foldpost
