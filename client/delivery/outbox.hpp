#pragma once

#include <thread>

#include "client/network/servers.hpp"
#include "client/network/transfers.hpp"
#include "client/units/history.hpp"
#include "client/units/unit_store.hpp"

namespace foldpost {

/// Delivers results in the background, each attempt on a thread of its own, until every one has a
/// receipt or a refusal. Any thread may call it.
class Outbox {
 public:
  struct Parts {
    const os::Clock& clock;
    os::Event& changed;
    Servers& servers;
    UnitStore& units;
    History& history;
    Transfers& transfers;
  };

  struct Tally {
    std::int64_t waiting = 0;
    /// Since this process started.
    std::int64_t receipts = 0;
    std::int64_t refusals = 0;
  };

  explicit Outbox(const Parts& parts);

  /// Its manifest must be saved already.
  void add(const Parcel& parcel);
  [[nodiscard]] Tally tally() const;

 private:
  void dispatch(const std::stop_token& stop);
  void attempt(const std::stop_token& stop, const Dispatcher::Attempt& attempt,
               const Parcel& parcel);
  Delivery send(const Parcel& parcel, const std::string& server, const std::stop_token& stop);
  Dispatcher::Ending take_answer(const Parcel& parcel, const std::string& server,
                                 const Delivery& answer);

  Parts parts_;
  mutable std::mutex mutex_;
  Dispatcher dispatcher_;
  std::map<TicketId, Parcel> parcels_;
  /// The most of each result that a server has said it has.
  std::map<TicketId, std::int64_t> furthest_;
  Tally tally_;
  Random random_ = fresh_random();
  std::jthread thread_;
};

}  // namespace foldpost
