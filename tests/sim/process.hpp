#pragma once

#include "common/server/intake/offer_handler.hpp"
#include "common/server/peers/peers.hpp"
#include "tests/sim/coroutines.hpp"

namespace foldpost::sim {

struct Call {
  std::string method;
  std::string path;
  std::optional<std::int64_t> offset;
  std::string body;
};

/// A server from one start to the next crash: the production router, admission and intake, with
/// requests that come in virtual time.
class Process final : private os::Clock {
 public:
  struct Parts {
    Machine& machine;
    DirectoryFile& directory;
    AdmissionLimits limits;
    os::Disk& disk;
    fs::path folder;
    BlobStore& blobs;
    net::Workers& workers;
    OfferJudge& judge;
  };

  explicit Process(const Parts& parts);
  ~Process() override { has_ended_ = true; }

  /// The body of an upload may be slow, garbled or cut.
  void serve(const Machine& caller, Call call, Respond respond);
  /// For a request's handler.
  Task<> sleep(Duration length) { return coroutines_.sleep(length); }

  Identity self;
  Peers peers;
  Admission admission;
  Router router;

 private:
  class Connection;

  [[nodiscard]] Time now() const override { return machine_.calendar(); }
  [[nodiscard]] Instant steady() const override { return machine_.world.now(); }
  Task<> answer(const Machine& caller, Call call, Respond respond);
  /// Other hosts use up the server's rate.
  void let_crowd_in();
  void check_rate(Instant arrived);

  Machine& machine_;
  AdmissionLimits limits_;
  SignatureCache signatures_;
  Uploads uploads_;
  OfferHandler offers_;
  std::multiset<Instant> admitted_;
  std::int64_t hosts_uploading_ = 0;
  bool has_ended_ = false;
  /// Last, as those that it ends still use the rest.
  Coroutines coroutines_;
};

}  // namespace foldpost::sim
