#include "client/fetch/time_split.hpp"

#include <ranges>

namespace foldpost {
namespace {

/// A server far ahead of its share still comes before one with no share.
constexpr double kLeastOdds = 1e-9;
constexpr double kWeightOfLatestUnit = 0.2;

/// Of the active work servers. They sum to 1, unless all are zero.
std::map<std::string, double> parts_of(const Directory& directory) {
  std::map<std::string, double> parts;
  for (const ServerEntry& server : directory.servers) {
    if (server.role == Role::work && !server.retired()) parts[server.name] = server.share;
  }
  const double total = std::ranges::fold_left(parts | std::views::values, 0.0, std::plus());
  for (auto& [server, part] : parts) part = total > 0 ? part / total : 0;
  return parts;
}

double entry_of(const std::map<std::string, double>& entries, const std::string& server) {
  return entries.contains(server) ? entries.at(server) : 0;
}

}  // namespace

std::vector<std::string> order_by_share(const Directory& directory, Random& random,
                                        const std::map<std::string, double>& corrections) {
  // A race in which each server's speed is its odds.
  std::multimap<double, std::string> finishers;
  for (const auto& [server, part] : parts_of(directory)) {
    const double odds = std::max(part + entry_of(corrections, server), part * kLeastOdds);
    finishers.emplace(
        part > 0 ? std::exponential_distribution(odds)(random) : std::numeric_limits<double>::max(),
        server);
  }
  return finishers | std::views::values | std::ranges::to<std::vector>();
}

std::vector<std::string> TimeSplit::order(const Directory& directory, Random& random) const {
  const auto parts = parts_of(directory);
  double even = 0;
  for (const auto& [server, part] : parts) even += part * entry_of(had, server);
  std::map<std::string, double> units_behind;
  for (const auto& [server, part] : parts) {
    if (usual_s > 0) units_behind[server] = part * (even - entry_of(had, server)) / usual_s;
  }
  return order_by_share(directory, random, units_behind);
}

void TimeSplit::note_issue(const std::string& server, const std::vector<std::string>& not_asked) {
  const double level = entry_of(had, server);
  for (auto& [other, its] : had) {
    if (!std::ranges::contains(not_asked, other)) its = std::max(its, level);
  }
}

void TimeSplit::note_time(const Directory& directory, const std::string& server, Duration spent) {
  const double seconds = to_seconds(spent);
  std::map<std::string, double> updated;
  for (const auto& [name, part] : parts_of(directory)) {
    if (part > 0) updated[name] = entry_of(had, name) + (name == server ? seconds / part : 0);
  }
  if (!updated.contains(server)) return;
  const double least = std::ranges::min(updated | std::views::values);
  for (auto& [name, its] : updated) its -= least;
  had = std::move(updated);
  usual_s += (seconds - usual_s) * (usual_s > 0 ? kWeightOfLatestUnit : 1);
}

}  // namespace foldpost
