#pragma once

#include <list>
#include <map>
#include <set>
#include <string>

#include "common/delivery/handover.hpp"
#include "common/protocol/backoff.hpp"

namespace foldpost {

/// A host's wait for each server, by name, whatever it wants from that server.
using ServerWaits = std::map<std::string, Backoff>;

/// Starts or lengthens a server's wait. Two calls that fail together are one failure.
void note_failure(Backoff& wait, std::optional<Duration> requested, Instant now, Random& random);

std::optional<Duration> requested_wait(const Delivery& answer);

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
  enum class Ending : std::uint8_t {
    /// With a receipt or a refusal.
    settled,
    /// The server is failing, which the caller has put in its ServerWaits.
    failed,
    /// The server is well, but will not take this result just now.
    declined,
  };
  static Ending ending_of(const Delivery& answer);
  /// A wait that a declining server has `requested` is for a place to upload, so every result keeps
  /// it.
  void finish(const Attempt& attempt, Ending ending, Instant now, Random& random,
              std::optional<Duration> requested = std::nullopt);

  /// All the results that a server has declined share one more wait, which holds up no other.
  [[nodiscard]] const ServerWaits& declined_waits() const { return declined_waits_; }

 private:
  struct Waiting {
    TicketId ticket;
    std::string origin;
    bool in_flight = false;
    /// Who has failed it in this round. They go last, so a short wait cannot starve the others.
    std::set<std::string> tried;
    std::set<std::string> declined_by;
  };

  std::optional<std::string> choose_server(Waiting& result, const Directory& directory,
                                           const ServerWaits& waits, Instant now,
                                           Random& random) const;

  std::list<Waiting> queue_;
  std::set<std::string> busy_;
  ServerWaits declined_waits_;
};

}  // namespace foldpost
