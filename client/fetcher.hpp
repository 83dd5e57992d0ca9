#pragma once

#include <set>

#include "client/host.hpp"

namespace foldpost {

/// The active work servers in a random order, in which one comes first in proportion to its share.
std::vector<std::string> order_by_share(const Directory& directory, Random& random);

/// Asks work servers for tickets for one device. For one thread.
class Fetcher {
 public:
  Fetcher(Host& host, std::string device);

  /// Asks each server that may be tried, except those in `skip`, until one issues a ticket. The
  /// ticket is saved.
  std::optional<Signed<Ticket>> fetch(const std::set<std::string>& skip,
                                      const std::stop_token& stop);

  /// The waits for servers that are well but had nothing for us.
  [[nodiscard]] const ServerWaits& idle_waits() const { return idle_; }
  void ask_again_soon() { idle_.clear(); }

 private:
  std::optional<Signed<Ticket>> ask(const std::string& server, Duration patience,
                                    const std::stop_token& stop);
  /// Changes only once we have saved a ticket from the server, even over a restart.
  [[nodiscard]] RequestId request_id(const std::string& server);
  [[nodiscard]] fs::path request_file(const std::string& server) const;

  Host& host_;
  std::string device_;
  Envelope grant_;
  ServerWaits idle_;
  Random random_ = fresh_random();
};

}  // namespace foldpost
