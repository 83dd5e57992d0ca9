#pragma once

#include "common/server/depot/depot.hpp"
#include "common/server/processes/term.hpp"

namespace foldpost {

/// An aide's line to the process that leads. Any thread may call it.
class Relay {
 public:
  explicit Relay(Depot& depot);

  /// Calls to an earlier leader end at once.
  void follow(const std::optional<Term>& leader);
  /// Ends all calls, and waits for them.
  void stop();

  /// Answers 503 if the leader cannot be reached. Blocks.
  net::Reply send_here(net::Call call);
  Task<net::Reply> send(net::Call call);
  /// Gives the leader's answer to `request`, as if its caller had asked there.
  Task<net::Response> pass_on(net::Request& request);

 private:
  struct Line {
    Term leader;
    std::stop_source ended;
    std::vector<std::unique_ptr<net::HttpClient>> idle;
  };

  Task<> spool_body(net::Request& request, net::Call& call);

  Depot& depot_;
  std::mutex mutex_;
  std::shared_ptr<Line> line_;
  std::atomic<bool> is_failing_ = false;
  net::Workers callers_;
};

/// In the leader: if an aide has passed `request` on, makes it that of the aide's caller.
void take_as_relayed(net::Request& request, const PublicKey& own_key);

}  // namespace foldpost
