#pragma once

#include "tests/sim/server.hpp"

namespace foldpost::sim {

/// A client on the production dispatcher and back-off.
class Host final : public Machine {
 public:
  /// Two hosts with one `key_name` can pose as each other.
  Host(World& its_world, Network& network, const std::string& its_name, std::string_view key_name,
       std::int64_t units, Duration longest_unit);

  void start() override;
  [[nodiscard]] bool is_done() const { return units_left_ == 0 && !computing_ && waiting_.empty(); }

  [[nodiscard]] std::optional<TicketId> find_good_result_kept() const;

  /// Gets a second manifest for some of this host's tickets.
  Host* accomplice = nullptr;
  std::vector<Signed<Receipt>> receipts;

 private:
  /// The wait that the invariant asks for, reckoned apart from Backoff.
  struct Owed {
    std::int64_t failures = 0;
    Instant until;
    Duration clock_error{};
  };

  void fetch();
  void compute();
  void finish(const Signed<Ticket>& ticket, bool is_one_of_two);
  void dispatch();
  void take_answer(const Dispatcher::Attempt& attempt, const Parcel& parcel,
                   const Delivery& answer);
  void check_drop(const Parcel& parcel, const Delivery& answer);
  void ask_about_kept();
  void send_next_again();
  void take_report(const Parcel& kept, Server& from, const CopyReport& report);

  void check_may_call(const std::string& server);
  void note_success(const std::string& server);
  void note_trouble(const std::string& server, std::optional<Duration> requested);

  Network& network_;
  Duration longest_unit_;
  MemoryStore files_;
  std::map<std::string, Owed> owed_;
  // On its disk.
  std::int64_t units_left_;
  std::optional<Signed<Ticket>> computing_;
  std::map<TicketId, Parcel> waiting_;
  std::map<TicketId, Parcel> kept_;
  std::map<std::string, SavedBackoff> saved_waits_;
  // In its memory.
  ServerWaits waits_;
  Dispatcher dispatcher_;
  std::set<Instant> alarms_;
  std::map<TicketId, Server*> to_send_again_;
  bool is_sending_again_ = false;
};

}  // namespace foldpost::sim
