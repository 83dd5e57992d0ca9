#include "common/server/monitoring/metrics.hpp"

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

namespace foldpost {
namespace {

using prometheus::MetricType;

constexpr auto kExpositionType = "text/plain; version=0.0.4";

class Exposition {
 public:
  using Labels = std::vector<prometheus::ClientMetric::Label>;

  /// Leaves out what has no value.
  void add(const std::string& name, const char* help, std::optional<double> value,
           Labels labels = {}) {
    if (!value) return;
    prometheus::MetricFamily& family = families_[name];
    family.name = "foldpost_" + name;
    family.help = help;
    family.type = name.ends_with("_total") ? MetricType::Counter : MetricType::Gauge;
    family.metric.push_back({.label = std::move(labels), .counter = {*value}, .gauge = {*value}});
  }
  void count(const std::string& name, const char* help, std::optional<std::int64_t> value,
             Labels labels = {}) {
    add(name, help, value.transform([](std::int64_t whole) { return static_cast<double>(whole); }),
        std::move(labels));
  }

  [[nodiscard]] std::string text() const {
    return prometheus::TextSerializer().Serialize(families_ | std::views::values |
                                                  std::ranges::to<std::vector>());
  }

 private:
  std::map<std::string, prometheus::MetricFamily> families_;
};

void add_process(Exposition& out, bool leads, std::int64_t turned_away) {
  out.count("leads", "1 on the process that leads its server, and 0 on a replica", leads ? 1 : 0);
  out.count("requests_turned_away_total", "Requests told to come back later", turned_away);
}

void add_free_space(Exposition& out, std::int64_t bytes) {
  out.count("disk_free_bytes", "Free space where results arrive", bytes);
}

void add_queues(Exposition& out, const ServerStatus& status) {
  out.count("warnings", "Warnings that 'foldpost status' shows", std::ssize(status.warnings));
  out.count("healthy_collectors", "Collectors that could take this origin's results",
            status.healthy_collectors);
  out.count("results_held", "Results that their origin has not taken yet", status.held);
  out.count("results_awaiting_verdict", "Results in the validation queue", status.awaiting_verdict);
  out.count("results_unchecked", "Results whose check has failed, and is tried again",
            status.unchecked);
  out.count("tickets_out", "Tickets that nothing has come back for", status.tickets_out);
  out.count("tickets_recovering", "Tickets that a restored server has yet to deal with",
            status.recovering);
  out.count("results_lost_total", "Results whose files were lost with a disk", status.lost);
  out.count("second_copies", "Results that a collector keeps beside their origin",
            status.second_copies);
  out.count("files_missing", "Files that are missing or damaged, and are being looked for",
            status.missing_files);
  out.count("records_total", "Entries in the journal, from the whole network", status.records);
}

void add_vitals(Exposition& out, const ServerStatus& status, const Vitals& vitals, Time now) {
  out.count("info", "The server's name, role and release", 1,
            {{.name = "role", .value = std::string(name_of(status.role))},
             {.name = "server", .value = status.name},
             {.name = "version", .value = vitals.version}});
  out.count("directory_version", "The version of the directory that it has",
            vitals.directory_version);
  out.count("drained", "1 while it is drained for maintenance", vitals.drained ? 1 : 0);
  out.add("backlog_age_seconds",
          "How long its oldest result has waited for a verdict or for its origin",
          std::max(to_seconds(now - vitals.backlog_since.value_or(now)), 0.0));
  out.add("journal_lag_seconds",
          "How long ago it last had every record of the peers that it reaches",
          to_seconds(vitals.lag));
  add_free_space(out, vitals.free_bytes);
  out.add(
      "disk_full_in_seconds",
      "When it will stop taking results, at the rate that the disk is filling",
      vitals.days_until_full.value_or(std::numeric_limits<double>::infinity()) * to_seconds(24h));
}

std::string metrics_text(const ServerStatus& status, Time now) {
  Exposition out;
  add_process(out, true, status.turned_away);
  add_queues(out, status);
  const SingleCopies single = status.one_copy.value_or(SingleCopies());
  out.count("results_with_one_copy", "Results that only one server has, and no backup",
            single.results);
  out.add("one_copy_age_seconds", "How long ago the oldest of those was accepted",
          std::max(to_seconds(now - single.since.value_or(now)), 0.0));
  for (const NetworkMember& member : status.network) {
    if (member.name == status.name) {
      add_vitals(out, status, member.vitals.value_or(Vitals()), now);
      continue;
    }
    const Exposition::Labels peer{{.name = "peer", .value = member.name}};
    out.count("peer_up", "1 while it can follow that server's journal", member.up ? 1 : 0, peer);
    out.add("peer_clock_skew_seconds", "How far that server's clock is ahead",
            member.clock_skew.transform(to_seconds), peer);
  }
  return out.text();
}

Task<Response> get_metrics(Database& database, const Health& health, ServerRole& role,
                           Request& /*request*/) {
  co_return co_await database.read([&](Transaction& tx) {
    ServerStatus status = health.read_status(tx);
    role.add_status(tx, status);
    return Response{.content_type = kExpositionType,
                    .body = metrics_text(status, health.clock.now()) +
                            prometheus::TextSerializer().Serialize(role.metrics.Collect())};
  });
}

Task<Response> get_replica_metrics(const Admission& admission, const fs::path& uploads,
                                   Request& /*request*/) {
  Exposition out;
  add_process(out, false, admission.turned_away());
  add_free_space(out, os::real_disk().free_bytes(uploads));
  co_return Response{.content_type = kExpositionType, .body = out.text()};
}

}  // namespace

Router replica_metrics_routes(const Admission& admission, const ServerFolder& folder) {
  Router router;
  router.add("GET", "/metrics",
             std::bind_front(get_replica_metrics, std::cref(admission), folder.uploads()));
  return router;
}

Router metrics_routes(Database& database, const Health& health, ServerRole& role) {
  Router router;
  router.add("GET", "/metrics",
             std::bind_front(get_metrics, std::ref(database), std::cref(health), std::ref(role)));
  return router;
}

}  // namespace foldpost
