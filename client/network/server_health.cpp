#include "client/network/server_health.hpp"

#include <spdlog/spdlog.h>

namespace foldpost {
namespace {

constexpr auto kWaitsFile = "waits.json";

}  // namespace

ServerHealth::ServerHealth(os::Disk& disk, const os::Clock& clock, const fs::path& client_folder,
                           os::Event& changed)
    : disk_(disk), clock_(clock), folder_(client_folder), changed_(changed) {
  for (const auto& [server, trouble] : saved(client_folder)) {
    waits_[server] = Backoff::restore(trouble.wait, clock_.steady(), clock_.now());
    problems_[server] = trouble.problem;
  }
}

ServerTroubles ServerHealth::saved(const fs::path& client_folder) {
  return os::try_read_json<ServerTroubles>(client_folder / kWaitsFile).value_or(ServerTroubles());
}

void ServerHealth::succeeded(const std::string& server) {
  const std::scoped_lock lock(mutex_);
  if (waits_.erase(server) == 0) return;
  save();
  changed_.raise();
}

void ServerHealth::failed(const std::string& server, std::string_view doing,
                          const std::string& problem, std::optional<Duration> requested_wait,
                          std::optional<TicketId> about) {
  const std::scoped_lock lock(mutex_);
  const Instant now = clock_.steady();
  Backoff& wait = waits_[server];
  note_failure(wait, requested_wait, now, random_);
  problems_[server] = printable(problem);
  requested_wait ? void(asked_to_wait_.insert(server)) : void(asked_to_wait_.erase(server));
  spdlog::warn("{}cannot {}: {}; leaving {} alone for {}",
               about ? fmt::format("ticket {}: ", *about) : "", doing, problems_[server], server,
               describe(wait.remaining(now)));
  save();
  changed_.raise();
}

void ServerHealth::forget_waits() {
  const std::scoped_lock lock(mutex_);
  waits_.clear();
  save();
  changed_.raise();
}

std::optional<std::string> ServerHealth::problem(const std::string& server) const {
  const std::scoped_lock lock(mutex_);
  return waits_.contains(server) ? std::optional(problems_.at(server)) : std::nullopt;
}

std::vector<std::string> ServerHealth::unreached() const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::string> servers;
  for (const auto& [server, wait] : waits_) {
    if (!asked_to_wait_.contains(server)) servers.push_back(server);
  }
  return servers;
}

bool ServerHealth::may_try(const std::string& server) const {
  const std::scoped_lock lock(mutex_);
  const auto wait = waits_.find(server);
  return wait == waits_.end() || wait->second.remaining(clock_.steady()) == Duration::zero();
}

ServerWaits ServerHealth::waits() const {
  const std::scoped_lock lock(mutex_);
  return waits_;
}

void ServerHealth::save() const {
  ServerTroubles troubles;
  for (const auto& [server, wait] : waits_) {
    troubles[server] = {.wait = wait.save(clock_.steady(), clock_.now()),
                        .problem = problems_.at(server)};
  }
  try {
    disk_.replace(folder_ / kWaitsFile, encode(troubles));
  } catch (const std::exception& failure) {
    // A full disk must not stop the deliveries that would empty it.
    spdlog::error("{}", failure.what());
  }
}

Duration until_next_try(const ServerWaits& waits, Instant since, Instant now) {
  Duration shortest = 1h;
  for (const auto& [server, wait] : waits) {
    if (wait.remaining(since) > Duration::zero()) {
      shortest = std::min(shortest, wait.remaining(now));
    }
  }
  return shortest;
}

}  // namespace foldpost
