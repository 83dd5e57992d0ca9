#include "common/server/stats/recent_hosts.hpp"

namespace foldpost::stats {
namespace {

Time oldest_host_kept(Day today) {
  return date_of(today - 7);
}

}  // namespace

RecentHosts::RecentHosts(Transaction& tx, Day today) {
  for (const HostTime& host : hosts_seen_since(tx, oldest_host_kept(today))) set(host);
}

void RecentHosts::set(const HostTime& host) {
  last_at_[std::hash<std::string_view>()(host.host.bytes())] = host.last_at;
}

void RecentHosts::forget_old(Day today) {
  erase_if(last_at_, [&](const auto& each) { return each.second <= oldest_host_kept(today); });
}

std::int64_t RecentHosts::count_since(Time since) const {
  return std::ranges::count_if(last_at_, [&](const auto& each) { return each.second > since; });
}

}  // namespace foldpost::stats
