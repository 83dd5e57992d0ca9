#pragma once

#include <list>
#include <map>
#include <set>
#include <string>

#include "common/protocol/backoff.hpp"
#include "common/protocol/directory.hpp"
#include "common/protocol/records.hpp"

namespace foldpost {

/// A host's wait for each server, by name, whatever it wants from that server.
using ServerWaits = std::map<std::string, Backoff>;

/// Decides which waiting result a host offers to which server next. It does no I/O.
///
/// A server gets one attempt at a time and none during its wait, so attempts do not grow with the
/// queue, and a dead server holds up nothing but the attempt that it has.
class Dispatcher {
 public:
  struct Attempt {
    TicketId ticket;
    std::string server;
  };

  void add(const TicketId& ticket, std::string origin);
  [[nodiscard]] std::size_t size() const { return queue_.size(); }

  /// An attempt to start now. It must be ended with `finish`.
  std::optional<Attempt> start(const Directory& directory, const ServerWaits& waits, Instant now,
                               Random& random);
  /// `settled`: the attempt ended in a receipt or a refusal.
  void finish(const Attempt& attempt, bool settled);

 private:
  struct Waiting {
    TicketId ticket;
    std::string origin;
    bool in_flight = false;
    /// Who has failed it in this round. They go last, so a short wait cannot starve the others.
    std::set<std::string> tried;
  };

  std::optional<std::string> choose_server(Waiting& result, const Directory& directory,
                                           const ServerWaits& waits, Instant now,
                                           Random& random) const;

  std::list<Waiting> queue_;
  std::set<std::string> busy_;
};

}  // namespace foldpost
