#pragma once

#include <thread>

#include "client/network/servers.hpp"
#include "client/units/history.hpp"
#include "client/units/space_budget.hpp"

namespace foldpost {

/// Asks after each returned result until it has a verdict, and keeps it until signed records show
/// that two servers have it. It sends one again if a server asks, and the start of a stretch if a
/// verdict does. Each server gets one question for all of them, ever less often.
class ResultTracker {
 public:
  struct Parts {
    const os::Clock& clock;
    os::Event& changed;
    Servers& servers;
    const SpaceBudget& space;
    UnitStore& units;
    History& history;
  };

  explicit ResultTracker(const Parts& parts)
      : parts_(parts), thread_(std::bind_front(&ResultTracker::run, this)) {}

  /// The owner is looking, so for the next few seconds what they see must be fresh.
  void note_watcher();
  /// For a few seconds at most, as the machine may be about to go for good.
  void wait_before_exit(Instant latest);

 private:
  struct Questions {
    std::vector<TicketId> unjudged;
    std::vector<Parcel> kept;
  };

  void run(const std::stop_token& stop);
  /// By the server that signed the receipt. It hears of the verdict too, and was up when the origin
  /// was not.
  std::map<std::string, Questions> open_questions();
  /// Clears the trouble of those that answer.
  void look_for_unreached_servers(const std::stop_token& stop);
  /// Whether a server has answered about a result that is still kept, or states are.
  bool ask_about_all(const std::stop_token& stop);
  /// Gives the kept results that are left unanswered.
  std::vector<Parcel> ask(const std::string& server, const Questions& questions,
                          const std::stop_token& stop);
  void take_reply(const WhereaboutsQuery& query, std::span<const Parcel> kept,
                  const WhereaboutsReply& reply, ServerLink& link);
  void send_again(const Parcel& result, ServerLink& link);
  /// Drops the states of results that have their verdicts. Says whether any are left.
  bool send_wanted_states(const std::stop_token& stop);
  /// False if it should be tried again.
  bool send_state(const Ticket& ticket, const Hash& state, const std::stop_token& stop);

  Parts parts_;
  std::atomic<Instant> watched_at_;
  std::atomic<bool> is_exiting_ = false;
  std::atomic<bool> may_exit_ = false;
  std::jthread thread_;
};

}  // namespace foldpost
