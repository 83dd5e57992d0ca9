#pragma once

#include "common/delivery/forward_pace.hpp"
#include "common/protocol/peer_clock.hpp"
#include "common/server/admission/admission.hpp"
#include "common/server/intake/clerk.hpp"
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
class Server final : public Machine {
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
    Places uploads;
    std::map<std::string, Peer> peers;
    std::int64_t uploading = 0;
    std::vector<Instant> admitted;
  };

  [[nodiscard]] Memory fresh_memory() const;
  Clerk clerk(const std::string& origin);
  void append(const Envelope& record);
  Answer carry_out(const Decision& decision);
  std::optional<RetryAfter> pace(const Machine& sender);
  std::optional<Decision> answer_without_files(const Parcel& parcel);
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
