#include "common/server/metrics.hpp"

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include "common/server/health.hpp"

namespace foldpost {
namespace {

using prometheus::MetricType;

std::string metrics_text(const ServerStatus& status) {
  std::vector<prometheus::MetricFamily> families;
  const auto add = [&](const std::string& name, const char* help,
                       std::optional<std::int64_t> value) {
    if (!value) return;
    const auto number = static_cast<double>(*value);
    families.push_back({.name = "foldpost_" + name,
                        .help = help,
                        .type = name.ends_with("_total") ? MetricType::Counter : MetricType::Gauge,
                        .metric = {{.counter = {number}, .gauge = {number}}}});
  };
  add("warnings", "Warnings that 'foldpost status' shows", std::ssize(status.warnings));
  add("healthy_collectors", "Collectors that could take this origin's results",
      status.healthy_collectors);
  add("results_held", "Results that their origin has not taken yet", status.held);
  add("results_awaiting_verdict", "Results in the validation queue", status.awaiting_verdict);
  add("tickets_out", "Tickets that nothing has come back for", status.tickets_out);
  add("tickets_recovering", "Tickets that a restored server has yet to deal with",
      status.recovering);
  add("results_lost_total", "Results whose files were lost with a disk", status.lost);
  add("requests_turned_away_total", "Requests told to come back later", status.turned_away);
  add("disk_free_bytes", "Free space where results are stored", status.free_bytes);
  return prometheus::TextSerializer().Serialize(families);
}

Task<net::Response> get_metrics(Node& node, ServerRole& role, net::Request& /*request*/) {
  const ServerStatus status =
      co_await node.database.read([&](Transaction& tx) { return read_status(tx, node, role); });
  co_return net::Response{.content_type = "text/plain; version=0.0.4",
                          .body = metrics_text(status)};
}

}  // namespace

net::Router metrics_routes(Node& node, ServerRole& role) {
  net::Router router;
  router.add("GET", "/metrics", std::bind_front(get_metrics, std::ref(node), std::ref(role)));
  return router;
}

}  // namespace foldpost
