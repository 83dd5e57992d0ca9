#pragma once

#include "common/net/http_client.hpp"
#include "common/server/admission/admission.hpp"
#include "common/server/database/term.hpp"

namespace foldpost {

/// A replica's link to the process that leads. Any thread may call it.
class LeaderLink {
 public:
  struct Parts {
    const PrivateKey& key;
    const DirectoryFile& directory;
    Admission& admission;
    net::Workers& disk_workers;
    fs::path scratch;
  };

  explicit LeaderLink(Parts parts);

  /// Calls to an earlier leader end at once.
  void follow(const std::optional<Term>& leader);
  /// Ends all calls, and waits for them.
  void stop();

  /// Answers 503 if the leader cannot be reached. Blocks.
  net::Reply send_blocking(net::Call call);
  Task<net::Reply> send(net::Call call);
  /// Gives the leader's answer to `request`, as if its caller had asked there.
  Task<Response> pass_on(Request& request);

 private:
  struct Connections {
    Term leader;
    std::stop_source ended;
    std::vector<std::unique_ptr<net::HttpClient>> idle;
  };

  Task<> spool_body(Request& request, net::Call& call);

  Parts parts_;
  std::mutex mutex_;
  std::shared_ptr<Connections> connections_;
  std::atomic<bool> is_failing_ = false;
  net::Workers callers_;
};

/// In the leader: if a replica has passed `request` on, makes it that of the replica's caller.
void take_as_relayed(Request& request, const PublicKey& own_key);

}  // namespace foldpost
