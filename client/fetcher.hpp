#pragma once

#include "client/host.hpp"

namespace foldpost {

/// The active work servers in a random order, in which one comes first in proportion to its share.
std::vector<std::string> order_by_share(const Directory& directory, Random& random);

/// Asks work servers for tickets for one device. For one thread.
class Fetcher {
 public:
  Fetcher(Host& host, const DeviceInfo& device);

  /// The servers that may be asked now, in the order to ask them.
  std::vector<std::string> candidates();
  /// Asks each of `servers` until one issues a ticket, which is saved. `wishes` has the optional
  /// fields of the request.
  std::optional<Signed<Ticket>> fetch(const std::vector<std::string>& servers,
                                      const WorkRequest& wishes, const std::stop_token& stop);
  /// Leaves a server alone for an hour, or until the settings change: its units do not suit us.
  void shun(const std::string& server, const std::string& reason);

  /// What each work server last said or did.
  [[nodiscard]] std::string why_no_work() const;
  /// The waits for servers that are well but had nothing for us.
  [[nodiscard]] const ServerWaits& idle_waits() const { return idle_; }
  void ask_again_soon() { idle_.clear(); }

 private:
  struct Shun {
    Instant until;
    std::int64_t settings_generation = 0;
  };

  std::optional<Signed<Ticket>> ask(const std::string& server, WorkRequest request,
                                    Duration patience, const std::stop_token& stop);
  /// Changes only once we have saved a ticket from the server, even over a restart.
  [[nodiscard]] RequestId request_id(const std::string& server);
  [[nodiscard]] fs::path request_file(const std::string& server) const;

  Host& host_;
  std::string device_;
  Envelope grant_;
  ServerWaits idle_;
  std::map<std::string, Shun> shunned_;
  std::map<std::string, std::string> idle_reasons_;
  Random random_ = fresh_random();
};

}  // namespace foldpost
