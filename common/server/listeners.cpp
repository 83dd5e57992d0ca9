#include "common/server/listeners.hpp"

#include <spdlog/spdlog.h>

namespace foldpost {
namespace {

/// One reverse proxy or one Prometheus may be the only caller.
constexpr net::ConnectionLimits kWebConnections{.total = 256, .per_address = 256};
constexpr net::ConnectionLimits kMetricsConnections{.total = 16, .per_address = 16};

/// Connections must not take the descriptors that files and the database need.
net::ConnectionLimits affordable_connections(const AdmissionLimits& limits) {
  constexpr std::int64_t kOtherDescriptors = 1000;
  const std::int64_t descriptors = os::allow_all_descriptors();
  const std::int64_t spare =
      std::max(descriptors - (2 * limits.transfers) - kOtherDescriptors, descriptors / 2);
  if (spare >= limits.connections.total) return limits.connections;
  spdlog::warn("taking only {}, as the system allows {}: raise 'ulimit -Hn'",
               count_of(spare, "connection"), count_of(descriptors, "open file"));
  return {.total = spare, .per_address = limits.connections.per_address};
}

}  // namespace

void listen_as_set(net::HttpServer& http, const ServerFolder& folder, const Routers& routers) {
  const ServerSettings& settings = folder.settings;
  http.listen(settings.listen, routers.protocol, folder.key,
              affordable_connections(settings.limits));
  if (settings.web) http.listen(*settings.web, routers.web, std::nullopt, kWebConnections);
  if (settings.metrics)
    http.listen(*settings.metrics, routers.metrics, std::nullopt, kMetricsConnections);
}

}  // namespace foldpost
