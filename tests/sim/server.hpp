#pragma once

#include "common/delivery/forward_pace.hpp"
#include "common/server/intake/offer_decisions.hpp"
#include "tests/sim/process.hpp"
#include "tests/sim/storage.hpp"

namespace foldpost::sim {

class Server;

/// What really happened to one manifest, which no machine knows all of.
struct Truth {
  Parcel parcel;
  bool has_bad_frames = false;
  /// Neither spoiled nor one of two for its ticket.
  bool is_honest = true;
  /// In true time.
  std::optional<Time> first_accepted;
  /// A collector with a wrong clock took it while it had no measure of the origin's.
  bool timed_blindly = false;
  /// One did have a measure, which a freeze may have left off by up to the tolerance.
  bool timed_by_measure = false;
  bool was_on_lost_disk = false;
};

struct Network {
  DirectoryFile& directory_file();
  Signed<Directory> listed() { return directory_file().current(); }

  os::ScratchFolder scratch;
  UnsyncedDisk disk;
  net::Workers workers{1};
  std::optional<DirectoryFile> directory;
  std::vector<std::string> origins;
  std::vector<std::string> collectors;
  std::map<Hash, Truth> results;
  std::map<std::string, std::unique_ptr<Server>> servers;
};

/// A production process, with memory in place of PostgreSQL and the blob store.
class Server final : public Machine, private OfferJudge, private ResultRecords {
 public:
  static constexpr Duration kTimeout = 30min;
  static constexpr Duration kDeadline = 90min;

  Server(World& its_world, Network& network, const std::string& its_name);

  void start() override;
  void serve(const Machine& caller, const Call& call, const Respond& respond) {
    process_->serve(caller, call, respond);
  }

  /// While it is down. It keeps its key.
  void lose_disk();
  /// Empty while it is being rebuilt.
  std::optional<CopyReport> report_on(const TicketId& id);
  /// The manifest of a result that it should have, and has not.
  std::optional<Hash> lacking_result(const TicketId& id);

  struct Held {
    Parcel parcel;
    Time accepted_at;
    Time not_before;
    bool was_forwarded = false;
    bool settled = false;
  };
  struct Database {
    /// How often it has been lost.
    std::int64_t epoch = 0;
    /// Those that it has not read to the end since it was lost.
    std::set<std::string> unread_peers;
    std::set<TicketId> to_review;
    std::vector<Envelope> journal;
    std::set<Hash> known;
    std::map<TicketId, TicketHistory> histories;
    std::map<TicketId, LedgerEntry> ledger;
    std::map<TicketId, Held> results;
    /// By peer and its epoch.
    std::map<std::pair<std::string, std::int64_t>, std::size_t> cursors;
    std::map<RequestId, Envelope> tickets_by_request;
  };
  /// What survives a crash.
  struct Disk : Database {
    MemoryStore blobs;
    /// For partial uploads.
    UnsyncedDisk folder;
  } disk;

 private:
  struct Peer {
    Backoff wait{kLongestPeerWait};
    ForwardPace pace;
  };

  Task<std::optional<OfferReply>> consider(Parcel parcel) override;
  Task<OfferReply> conclude(Parcel parcel, std::optional<Fault> fault,
                            BlobStore::Mark mark) override;
  /// Other requests run meanwhile, and the server may crash.
  Task<> wait_for_database();

  TicketHistory history(const TicketId& id) override { return disk.histories[id]; }
  std::optional<Hash> held_manifest(const TicketId& id) override;
  bool misses_any(const std::vector<FileRef>& /*files*/) override { return false; }
  std::int64_t count_forwards_waiting() override;
  bool may_be_behind_peers() override { return true; }
  bool append(const Envelope& record) override;
  void note_returned(const Ticket& ticket) override;
  /// The simulated disk has no standby to wait for.
  void note_repeated_answer() override { ++world.tally["offers answered without files"]; }
  void hold(const Parcel& parcel, const Signed<Receipt>& receipt) override;

  RecordSigner signer(const std::string& origin);
  Task<Response> post_ticket(Request& call);
  void follow(Server& peer);
  void forward_round(const std::string& origin);
  void validate();
  Held& add_result(const Parcel& parcel, const Signed<Receipt>& receipt);
  /// Runs `action` some time after the journal of `server` grows, or else after `longest`.
  void after_news_on(Server& server, Duration longest, std::function<void()> action);

  // In copies.cpp.
  void review();
  void admit_loss_if_due(const TicketId& id);
  void fetch(const TicketId& id, const Hash& manifest);

  Network& network_;
  AdmissionLimits limits_;
  std::map<std::string, Peer> peers_;
  std::map<std::int64_t, std::function<void()>> on_news_;
  std::int64_t waits_for_news_ = 0;
  std::unique_ptr<Process> process_;
};

/// One attempt, as courier.cpp makes it over a real connection.
void deliver(Machine& sender, Server& server, Network& network, const Parcel& parcel,
             std::string files, std::function<void(Delivery)> done);

}  // namespace foldpost::sim
