#pragma once

#include "common/delivery/forward_pace.hpp"
#include "common/protocol/peer_clock.hpp"
#include "common/server/admission/pacing.hpp"
#include "common/server/intake/offer_decisions.hpp"
#include "tests/sim/world.hpp"

namespace foldpost::sim {

class Server;

/// What really happened to one manifest, which no machine knows all of.
struct Truth {
  Parcel parcel;
  std::string state;
  bool has_bad_frames = false;
  /// Neither spoiled nor one of two for its ticket.
  bool is_honest = true;
  /// In true time.
  std::optional<Time> first_accepted;
  /// A collector with a wrong clock took it while it had no measure of the origin's.
  bool timed_blindly = false;
};

struct Network {
  std::optional<Signed<Directory>> directory;
  std::map<std::string, std::unique_ptr<Server>> servers;
  std::map<Hash, Truth> results;

  [[nodiscard]] const Signed<Directory>& listed() const;
};

/// The production decisions, with memory in place of PostgreSQL and the blob store.
class Server final : public Machine, private ResultRecords {
 public:
  static constexpr Duration kTimeout = 30min;
  static constexpr Duration kDeadline = 90min;

  Server(World& its_world, Network& network, const std::string& its_name);

  void start() override;
  void request_ticket(const Machine& host, const RequestId& request, const Respond& respond);
  /// Without `offset` it is an offer, and with it the upload that follows.
  void receive(const Machine& sender, const Offer& offer, std::optional<std::int64_t> offset,
               const Respond& respond);

  struct Held {
    Parcel parcel;
    Time accepted_at;
    Time not_before;
    bool was_forwarded = false;
    bool settled = false;
  };
  /// What survives a crash.
  struct Disk {
    std::vector<Envelope> journal;
    std::set<Hash> known;
    std::map<TicketId, TicketHistory> histories;
    std::map<TicketId, LedgerEntry> ledger;
    std::map<TicketId, Held> results;
    std::map<std::string, std::size_t> cursors;
    std::map<RequestId, Envelope> tickets_by_request;
    std::map<std::pair<Hash, std::string>, std::int64_t> uploaded;
  } disk;

 private:
  struct Peer {
    Backoff wait{kLongestPeerWait};
    bool reachable = false;
    PeerClock clock;
    ForwardPace pace;
  };
  struct Memory {
    Pacer pacer;
    Slots uploads;
    std::map<std::string, Peer> peers;
    std::int64_t uploading = 0;
    std::vector<Instant> admitted;
  };

  TicketHistory history(const TicketId& id) override { return disk.histories[id]; }
  std::optional<Hash> held_manifest(const TicketId& id) override;
  std::int64_t count_forwards_waiting() override;
  bool may_be_behind_peers() override { return true; }
  bool append(const Envelope& record) override;
  void note_returned(const Ticket& ticket) override;
  /// The simulated disk has no standby to wait for.
  void note_repeated_answer() override { ++world.tally["offers answered without files"]; }
  void hold(const Parcel& parcel, const Signed<Receipt>& receipt) override;

  [[nodiscard]] Memory fresh_memory() const;
  RecordSigner signer(const std::string& origin);
  std::optional<RetryAfter> pace(const Machine& sender);
  Answer finish_upload(const Machine& sender, const Parcel& parcel, std::int64_t offset);
  void follow(Server& peer);
  void forward_round(const std::string& origin);
  void validate();

  Network& network_;
  double requests_per_second_;
  std::int64_t upload_places_;
  Memory memory_;
};

/// One attempt, as courier.cpp makes it over a real connection.
void deliver(Machine& sender, Server& server, const Network& network, const Parcel& parcel,
             std::function<void(Delivery)> done);

}  // namespace foldpost::sim
