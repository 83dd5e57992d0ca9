#include "common/server/journal/peers.hpp"

#include <utility>

namespace foldpost {

bool Peers::note_reached(const std::string& peer, bool caught_up) {
  const std::scoped_lock lock(mutex_);
  Peer& known = peers_[peer];
  known.accounted_for = known.accounted_for || caught_up;
  known.problem.reset();
  if (std::exchange(known.reachable, true)) return false;
  known.came_back.raise();
  return true;
}

bool Peers::note_failure(const std::string& peer, const std::string& problem, bool its_fault) {
  const std::scoped_lock lock(mutex_);
  Peer& known = peers_[peer];
  known.reachable = false;
  known.accounted_for = known.accounted_for || its_fault;
  return !std::exchange(known.problem, problem);
}

void Peers::note_call_from(const std::string& peer) {
  const std::scoped_lock lock(mutex_);
  if (!peers_[peer].reachable) peers_[peer].came_back.raise();
}

bool Peers::is_accounted_for(const std::string& peer) {
  const std::scoped_lock lock(mutex_);
  return peers_[peer].accounted_for;
}

bool Peers::is_reachable(const std::string& peer) {
  const std::scoped_lock lock(mutex_);
  return peers_[peer].reachable;
}

PeerStatus Peers::status(const ServerEntry& peer) {
  const std::scoped_lock lock(mutex_);
  const Peer& known = peers_[peer.name];
  return {
      .name = peer.name, .role = peer.role, .reachable = known.reachable, .problem = known.problem};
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
