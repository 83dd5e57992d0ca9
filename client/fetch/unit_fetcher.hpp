#pragma once

#include <atomic>
#include <thread>

#include "client/devices/managed_device.hpp"
#include "client/fetch/quota.hpp"
#include "client/fetch/ticket_requester.hpp"
#include "client/network/servers.hpp"
#include "client/network/transfers.hpp"
#include "client/units/history.hpp"
#include "client/units/space_budget.hpp"

namespace foldpost {

/// A unit that one device has still to compute or give back.
struct PendingUnit {
  enum class Stage : std::uint8_t { needs_inputs, ready, hopeless };

  Signed<Ticket> ticket;
  Stage stage = Stage::needs_inputs;
  /// Why it is hopeless.
  std::string reason;
};

/// Gets one device's tickets and their inputs, on a thread of its own, so that the next unit can
/// arrive while this one runs. No one server's outage makes it wait while another has work. Any
/// thread may call it.
class UnitFetcher {
 public:
  struct Parts {
    const os::Clock& clock;
    os::Event& changed;
    const LiveSettings& settings;
    Servers& servers;
    SpaceBudget& space;
    InputCache& cache;
    History& history;
    Transfers& transfers;
  };

  enum class Demand : std::uint8_t { nothing, inputs, next_unit };

  UnitFetcher(const Parts& parts, const ManagedDevice& device, TicketRequester& requester,
              Quota& quota, const std::vector<Signed<Ticket>>& unfinished);

  void request_stop() { thread_.request_stop(); }
  /// The unit that is `running` does not count as the next.
  void demand(Demand demand, std::optional<TicketId> running = std::nullopt);
  /// Oldest first.
  [[nodiscard]] std::vector<PendingUnit> in_hand() const;
  void fetch_inputs_again(const TicketId& id) { set_stage(id, PendingUnit::Stage::needs_inputs); }
  void remove(const TicketId& id);
  void note_time(const std::string& server, Duration spent) { requester_.note_time(server, spent); }
  /// How long a unit that could be set up ahead has taken.
  void note_set_up(Duration spent);

  /// Why no unit is ready.
  [[nodiscard]] std::string why_waiting() const;
  /// How long before a unit's end to ask for the next. The bonus counts from the asking.
  [[nodiscard]] Duration lead() const;

 private:
  void run(const std::stop_token& stop);
  /// Each says whether it got anywhere.
  bool step(const std::stop_token& stop);
  bool gather_inputs(const Ticket& ticket, const std::stop_token& stop);
  bool take_ticket(const std::set<std::string>& owing, const std::stop_token& stop);
  void download(const Ticket& ticket, const std::vector<FileRef>& files,
                const std::stop_token& stop);
  void keep(const Signed<Ticket>& ticket);

  void set_stage(const TicketId& id, PendingUnit::Stage stage, std::string reason = {});
  [[nodiscard]] bool holds(const TicketId& id) const;
  void explain(std::string reason);

  Parts parts_;
  const ManagedDevice& device_;
  Quota& quota_;
  TicketRequester& requester_;
  std::map<TicketId, int> bad_downloads_;
  /// Grows with what makes it worth asking again: a unit's end, a receipt, new settings.
  std::int64_t news_seen_ = 0;
  std::atomic<std::int64_t> units_ended_ = 0;

  mutable std::mutex mutex_;
  std::vector<PendingUnit> in_hand_;
  Demand demand_ = Demand::nothing;
  std::optional<TicketId> running_;
  std::string why_waiting_;
  Duration last_download_{};
  Duration longest_set_up_{};
  std::jthread thread_;
};

}  // namespace foldpost
