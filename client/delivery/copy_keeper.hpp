#pragma once

#include <thread>

#include "client/network/servers.hpp"
#include "client/units/history.hpp"
#include "client/units/space_budget.hpp"

namespace foldpost {

/// Keeps each returned result until signed records show that two servers have it, and sends it
/// again if a server asks.
class CopyKeeper {
 public:
  struct Parts {
    const os::Clock& clock;
    os::Event& changed;
    Servers& servers;
    const SpaceBudget& space;
    UnitStore& units;
    History& history;
  };

  explicit CopyKeeper(const Parts& parts)
      : parts_(parts), thread_(std::bind_front(&CopyKeeper::run, this)) {}

  /// For a few seconds at most, as the machine may be about to go for good.
  void wait_before_exit();

 private:
  void run(const std::stop_token& stop);
  /// False if no server has answered, or no result is kept.
  bool ask_about_all(const std::stop_token& stop);
  /// Gives those that are left unanswered.
  std::vector<Parcel> ask(const std::string& server, std::span<const Parcel> results,
                          const std::stop_token& stop);
  void send_again(const Parcel& result, ServerLink& link);

  Parts parts_;
  std::atomic<bool> is_exiting_ = false;
  std::atomic<bool> may_exit_ = false;
  std::jthread thread_;
};

}  // namespace foldpost
