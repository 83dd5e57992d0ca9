#pragma once

#include <set>

#include "bench/load/ideal_gas.hpp"
#include "common/delivery/handover.hpp"
#include "common/link/server_link.hpp"

namespace foldpost::bench {

struct FinishedUnit {
  Parcel parcel;
  std::map<std::string, std::string> files;
};

/// A host that speaks the real protocol, with keys of its own, and needs no engine. Each step waits
/// as it is told and tries again, and throws after two minutes.
class LightClient {
 public:
  LightClient(DirectoryFile& directory, std::int64_t number);

  /// A new connection.
  [[nodiscard]] ServerLink call(const std::string& server) const;
  Signed<Ticket> ask(ServerLink& link, const std::string& device = "cpu");
  /// Fetches the inputs that it lacks.
  FinishedUnit compute(ServerLink& link, const Signed<Ticket>& ticket);
  void hand_over(ServerLink& link, const FinishedUnit& unit);
  void beat(ServerLink& link, const TicketId& ticket);

  /// Replies that said to come back later.
  [[nodiscard]] std::int64_t retries() const { return retries_; }

 private:
  template <class Step>
  std::invoke_result_t<Step> insist(const Step& step);

  DirectoryFile& directory_;
  PrivateKey key_ = PrivateKey::generate();
  WorkRequest request_;
  std::set<Hash> cached_;
  Random random_ = fresh_random();
  std::int64_t retries_ = 0;
};

}  // namespace foldpost::bench
