#pragma once

#include "client/fetcher.hpp"
#include "client/input_cache.hpp"
#include "client/outbox.hpp"

namespace foldpost {

/// Keeps one device busy: takes a ticket, gets its inputs, computes it, and leaves the result with
/// the outbox. No one server's outage makes it wait while another has work.
class DeviceLoop {
 public:
  /// `new_units` is how many tickets it may take, if limited.
  DeviceLoop(Host& host, Outbox& outbox, DeviceChoice device,
             std::vector<Signed<Ticket>> unfinished, std::optional<std::int64_t> new_units);

  /// Until it has computed all that it may take, or a stop request.
  void run(const std::stop_token& stop);
  [[nodiscard]] std::int64_t failed_units() const { return failed_units_; }

 private:
  /// Each says whether it got anywhere.
  bool step(const std::stop_token& stop);
  bool work_on(const Signed<Ticket>& ticket, const std::stop_token& stop);
  bool take_ticket(const std::stop_token& stop);

  /// Throws BadInput once it is clear that they cannot be had.
  bool gather_inputs(const Ticket& ticket, const std::stop_token& stop);
  void send_off(const Signed<Ticket>& ticket, const Manifest& manifest);

  Host& host_;
  Outbox& outbox_;
  DeviceChoice device_;
  InputCache cache_;
  Fetcher fetcher_;
  std::vector<Signed<Ticket>> unfinished_;
  std::optional<std::int64_t> new_units_;
  std::map<TicketId, int> bad_downloads_;
  std::int64_t failed_units_ = 0;
  std::int64_t receipts_seen_ = 0;
  /// So that a broken device or disk does not burn through units.
  Backoff trouble_;
  Random random_ = fresh_random();
};

}  // namespace foldpost
