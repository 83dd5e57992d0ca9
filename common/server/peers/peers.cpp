#include "common/server/peers/peers.hpp"

#include <utility>

namespace foldpost {

void Peers::insist_on(const std::string& peer) {
  const std::scoped_lock lock(mutex_);
  peers_[peer].is_insisted_on = true;
}

void Peers::recall_clock(const std::string& peer, Time theirs, Time ours) {
  const std::scoped_lock lock(mutex_);
  peers_[peer].clock.recall(theirs, ours, clock_.steady());
}

void Peers::note_health(const std::string& peer, const PeerHealth& health, Instant asked_at) {
  const std::scoped_lock lock(mutex_);
  Peer& known = peers_[peer];
  known.health = health;
  known.heard_at = clock_.now();
  known.behind_since = known.behind_since.value_or(clock_.steady());
  // A page that was long on its way, as when either of us was frozen, has an old time.
  if (clock_.steady() - asked_at < PeerClock::kTolerance)
    known.clock.measure(health.now, known.heard_at, clock_.steady());
}

bool Peers::note_page_taken(const std::string& peer, const JournalPage& page) {
  const std::scoped_lock lock(mutex_);
  Peer& known = peers_[peer];
  if (page.at_end) {
    known.is_insisted_on = false;
    account_for(known);
    known.followed_at = clock_.now();
  }
  const PeerHealth health = page.health.value_or(PeerHealth{});
  known.followed_to_end = page.at_end;
  if (page.at_end) known.behind_since.reset();
  known.caught_up_with_us = health.caught_up;
  known.problem = health.trouble.transform([](const auto& text) { return printable(text); });
  if (std::exchange(known.reachable, true)) return false;
  known.came_back.raise();
  return true;
}

bool Peers::note_failure(const std::string& peer, const std::string& problem, bool its_fault) {
  const std::scoped_lock lock(mutex_);
  Peer& known = peers_[peer];
  if (its_fault) account_for(known);
  known.followed_to_end = known.caught_up_with_us = false;
  if (its_fault) known.behind_since.reset();
  const bool was_reachable = std::exchange(known.reachable, false);
  return !std::exchange(known.problem, problem) || was_reachable;
}

bool Peers::note_returning(const std::string& peer) {
  const std::scoped_lock lock(mutex_);
  peers_[peer].accounted_for = peers_[peer].followed_to_end = false;
  return !std::exchange(peers_[peer].returning, true);
}

void Peers::note_nothing_to_return(const std::string& peer) {
  const std::scoped_lock lock(mutex_);
  peers_[peer].nothing_to_return = true;
  heard_.raise();
}

bool Peers::agree_that_we_lack_nothing() {
  constexpr Duration kWaitForSilentPeer = 10s;
  const bool waited_enough = clock_.steady() - started_at_ > kWaitForSilentPeer;
  const auto others = self_.active_peers();
  const std::scoped_lock lock(mutex_);
  return std::ranges::all_of(others, [&](const ServerEntry& server) {
    const Peer& peer = peers_[server.name];
    if (peer.is_insisted_on) return false;
    return peer.accounted_for || ((waited_enough || peer.nothing_to_return) && !peer.returning);
  });
}

void Peers::account_for(Peer& peer) {
  peer.returning = false;
  if (!std::exchange(peer.accounted_for, true)) heard_.raise();
}

void Peers::note_call_from(const std::string& peer, std::int64_t position) {
  const std::scoped_lock lock(mutex_);
  peers_[peer].position = position;
  peers_[peer].called_at = clock_.steady();
  called_.raise();
  if (!peers_[peer].reachable) peers_[peer].came_back.raise();
}

PeerContact Peers::contact(const std::string& peer) {
  constexpr Duration kLongestBetweenCalls = 30s;
  const std::scoped_lock lock(mutex_);
  Peer& known = peers_[peer];
  known.follows_us = known.reachable && known.called_at &&
                     clock_.steady() - *known.called_at < kLongestBetweenCalls;
  return known;
}

std::vector<std::string> Peers::reached() {
  auto others = self_.active_peers();
  std::ranges::stable_partition(others,
                                [](const auto& peer) { return peer.role == Role::collect; });
  std::vector<std::string> names;
  for (const ServerEntry& peer : others) {
    if (contact(peer.name).reachable) names.push_back(peer.name);
  }
  return names;
}

Duration Peers::offset_of(const Peer& peer, Time ours) const {
  const Instant now = clock_.steady();
  if (const auto measured = peer.clock.offset(ours, now)) return *measured;
  const auto witness = std::ranges::find_if(peers_, [&](const auto& other) {
    return other.second.reachable && other.second.clock.offset(ours, now);
  });
  return peer.clock.estimate(ours, now,
                             witness != peers_.end() ? &witness->second.clock : nullptr) -
         ours;
}

Time Peers::time_for(const std::string& origin) {
  const std::scoped_lock lock(mutex_);
  const Time ours = clock_.now();
  return ours + offset_of(peers_[origin], ours);
}

std::optional<Time> Peers::time_at(const std::string& server) {
  const std::scoped_lock lock(mutex_);
  const Time ours = clock_.now();
  const auto offset = peers_[server].clock.offset(ours, clock_.steady());
  return offset.transform([&](Duration ahead) { return ours + ahead; });
}

PeerStatus Peers::status(const ServerEntry& peer) {
  const std::scoped_lock lock(mutex_);
  const Peer& known = peers_[peer.name];
  const Time ours = clock_.now();
  const Duration offset = offset_of(known, ours);
  const bool is_known = offset != Duration::zero() || known.clock.offset(ours, clock_.steady());
  return {.name = peer.name,
          .role = peer.role,
          .reachable = known.reachable,
          .problem = known.problem,
          .clock_offset = is_known ? std::optional(offset) : std::nullopt,
          .followed_at = known.followed_to_end ? clock_.now() : known.followed_at};
}

NetworkMember Peers::as_member(const ServerEntry& peer) {
  const std::scoped_lock lock(mutex_);
  const Peer& known = peers_[peer.name];
  NetworkMember member{.name = peer.name, .role = peer.role, .up = known.reachable};
  if (!known.reachable) member.problem = known.problem.value_or("not reached yet");
  if (known.health) {
    member.clock_skew = known.health->now - known.heard_at;
    member.vitals = known.health->vitals;
    member.heard_at = known.heard_at;
  }
  return member;
}

Duration Peers::lag_behind(const std::string& peer) {
  const std::scoped_lock lock(mutex_);
  const Instant now = clock_.steady();
  return std::chrono::floor<std::chrono::seconds>(now - peers_[peer].behind_since.value_or(now));
}

os::Event& Peers::came_back(const std::string& peer) {
  const std::scoped_lock lock(mutex_);
  return peers_[peer].came_back;
}

ThreadPerServer::ThreadPerServer(DirectoryFile& directory,
                                 std::function<bool(const ServerEntry&)> wanted, Work work)
    : manager_([&directory, wanted = std::move(wanted),
                work = std::move(work)](const std::stop_token& stop) {
        std::map<std::string, std::jthread> threads;
        while (!stop.stop_requested()) {
          const auto seen = directory.changed().mark();
          const auto current = directory.current();
          for (const ServerEntry& server : current->servers) {
            if (server.retired() || !wanted(server)) {
              threads.erase(server.name);
            } else {
              threads.try_emplace(server.name, work, server.name);
            }
          }
          directory.changed().wait(seen, 1h, stop);
        }
      }) {}

}  // namespace foldpost
