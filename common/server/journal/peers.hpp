#pragma once

#include <map>
#include <mutex>
#include <thread>

#include "common/link/directory_file.hpp"
#include "common/protocol/staff_messages.hpp"

namespace foldpost {

/// Servers are few, so they may try each other more often than hosts do.
inline constexpr Duration kLongestPeerWait = 60s;

/// What we know of the other servers just now. Any thread may call it.
class Peers {
 public:
  /// Each says whether this is news.
  bool note_reached(const std::string& peer, bool caught_up);
  bool note_failure(const std::string& peer, const std::string& problem, bool its_fault);
  /// The peer has called us, so if we took it for down it is worth trying now.
  void note_call_from(const std::string& peer);

  /// Whether, since we started, we have read its journal to the end or failed to reach it.
  [[nodiscard]] bool is_accounted_for(const std::string& peer);
  [[nodiscard]] bool is_reachable(const std::string& peer);
  [[nodiscard]] PeerStatus status(const ServerEntry& peer);
  /// Raised when a peer that was down shows a sign of life.
  os::Event& came_back(const std::string& peer);

 private:
  struct Peer {
    bool reachable = false;
    bool accounted_for = false;
    std::optional<std::string> problem;
    os::Event came_back;
  };

  std::mutex mutex_;
  std::map<std::string, Peer> peers_;
};

/// Keeps one thread running `work` for each active server that `wanted` picks from the directory.
class ThreadPerServer {
 public:
  using Work = std::function<void(const std::stop_token&, const std::string& server)>;

  ThreadPerServer(DirectoryFile& directory, std::function<bool(const ServerEntry&)> wanted,
                  Work work);

 private:
  std::jthread manager_;
};

}  // namespace foldpost
