#pragma once

#include <map>
#include <mutex>
#include <thread>

#include "common/os/clock.hpp"
#include "common/protocol/messages.hpp"
#include "common/protocol/peer_clock.hpp"
#include "common/protocol/staff_messages.hpp"
#include "common/server/peers/identity.hpp"

namespace foldpost {

/// How far we and another server have got with each other.
struct PeerContact {
  bool reachable = false;
  /// Since we started, we have read its journal to the end or failed to reach it.
  bool accounted_for = false;
  bool followed_to_end = false;
  /// It is up, and says that it needs nothing back from us.
  bool caught_up_with_us = false;
  /// How much of our journal it has.
  std::int64_t position = 0;
  /// It is up, and has asked for our journal lately.
  bool follows_us = false;
};

/// What we know of the other servers just now. Any thread may call it.
class Peers {
 public:
  Peers(const Identity& self, const os::Clock& clock) : self_(self), clock_(clock) {}

  /// Call once the database is open, before other threads use this.
  void begin_waiting() { started_at_ = clock_.steady(); }
  /// False while peers may yet show that our database is older than they know it: for a moment
  /// after a start, and for as long as one is giving us our records back.
  [[nodiscard]] bool agree_that_we_lack_nothing();

  /// We are being rebuilt from this peer, so its silence proves nothing.
  void insist_on(const std::string& peer);
  void recall_clock(const std::string& peer, Time theirs, Time ours);

  /// Call as soon as a page has come, while its time is fresh.
  void note_health(const std::string& peer, const PeerHealth& health, Instant asked_at);
  /// Each says whether this is news.
  bool note_page_taken(const std::string& peer, const JournalPage& page);
  bool note_failure(const std::string& peer, const std::string& problem, bool its_fault);
  /// The peer is giving us back records of our own, and more may follow until its journal's end.
  bool note_returning(const std::string& peer);
  /// We have yet to take all of its journal, but it has no record of ours that we lack.
  void note_nothing_to_return(const std::string& peer);
  /// The peer has called us, so if we took it for down it is worth trying now. It has our
  /// journal up to `position`.
  void note_call_from(const std::string& peer, std::int64_t position);

  /// Records that have come in full, from any peer.
  void note_received(std::int64_t records) { received_ += records; }
  [[nodiscard]] std::int64_t received() const { return received_; }

  [[nodiscard]] PeerContact contact(const std::string& peer);
  /// The active ones that are up, collectors first.
  [[nodiscard]] std::vector<std::string> reached();

  /// Empty unless we have a measure of that server's clock.
  [[nodiscard]] std::optional<Time> time_at(const std::string& server);
  /// By the origin's clock, or by our best guess at it.
  [[nodiscard]] Time time_for(const std::string& origin);
  [[nodiscard]] PeerStatus status(const ServerEntry& peer);
  [[nodiscard]] NetworkMember as_member(const ServerEntry& peer);
  /// How long, in whole seconds, it has had records that we have not yet stored.
  [[nodiscard]] Duration lag_behind(const std::string& peer);

  /// Raised when a peer that was down shows a sign of life.
  os::Event& came_back(const std::string& peer);
  /// Raised when any peer becomes accounted for, or turns out to have nothing to return.
  os::Event& heard() { return heard_; }
  /// Raised when any peer says how much of our journal it has.
  os::Event& called() { return called_; }

 private:
  struct Peer : PeerContact {
    bool returning = false;
    bool is_insisted_on = false;
    std::optional<Instant> called_at;
    bool nothing_to_return = false;
    std::optional<std::string> problem;
    std::optional<Time> followed_at;
    std::optional<Instant> behind_since;
    std::optional<PeerHealth> health;
    Time heard_at;
    PeerClock clock;
    os::Event came_back;
  };

  // The caller holds the lock.
  void account_for(Peer& peer);
  Duration offset_of(const Peer& peer, Time ours) const;

  const Identity& self_;
  const os::Clock& clock_;
  Instant started_at_;
  std::atomic<std::int64_t> received_ = 0;
  std::mutex mutex_;
  std::map<std::string, Peer> peers_;
  os::Event heard_;
  os::Event called_;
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
