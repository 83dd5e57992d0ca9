#pragma once

#include "client/devices/managed_device.hpp"
#include "client/fetch/time_split.hpp"
#include "client/network/servers.hpp"
#include "client/units/client_folder.hpp"
#include "client/units/unit_store.hpp"
#include "common/runner/jobs.hpp"

namespace foldpost {

/// Asks work servers for tickets for one device. For one thread, but for `note_time`.
class TicketRequester {
 public:
  struct Parts {
    const ClientFolder& folder;
    os::Disk& disk;
    const os::Clock& clock;
    const LiveSettings& settings;
    Servers& servers;
    UnitStore& units;
  };

  TicketRequester(const Parts& parts, ManagedDevice& managed);

  /// The servers that may be asked now, in the order to ask them.
  std::vector<std::string> candidates();
  /// Asks each of `servers` until one issues a ticket, which is saved. It is for unbudgeted work
  /// only if none has any other. `wishes` has the optional fields of the request.
  std::optional<Signed<Ticket>> fetch(const std::vector<std::string>& servers,
                                      const WorkRequest& wishes, const std::stop_token& stop);
  /// The device has spent this long on one of the server's units.
  void note_time(const std::string& server, Duration spent);

  /// What each work server last said or did.
  [[nodiscard]] std::string why_no_work() const;
  /// The waits for servers that are well but had nothing for us.
  [[nodiscard]] const ServerWaits& idle_waits() const { return idle_; }
  void ask_again_soon() { idle_.clear(); }

 private:
  struct Answer {
    std::optional<Signed<Ticket>> ticket;
    bool has_unbudgeted = false;
  };

  /// Takes note of a failure, where `ask` throws.
  Answer try_asking(const std::string& server, const WorkRequest& request, bool has_alternatives,
                    const std::stop_token& stop);
  Answer ask(const std::string& server, WorkRequest request, Duration patience,
             const std::stop_token& stop);
  /// Changes only once we have saved a ticket from the server, even over a restart.
  [[nodiscard]] RequestId request_id(const std::string& server);
  [[nodiscard]] fs::path request_file(const std::string& server) const;
  [[nodiscard]] fs::path split_file() const;

  Parts parts_;
  ManagedDevice& managed_;
  std::string device_;
  Envelope grant_;
  ServerWaits idle_;
  std::map<std::string, std::string> idle_reasons_;
  Random random_ = fresh_random();
  std::mutex split_mutex_;
  TimeSplit split_;
};

}  // namespace foldpost
