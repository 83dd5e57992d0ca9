#pragma once

#include "collection_server/custody.hpp"
#include "common/server/healing/healer.hpp"

namespace foldpost {

/// Reads the journal in order, and works out which results and inputs this collector should keep.
/// So a collector that is new, upgraded or rebuilt needs no other way to catch up.
class CopyPlanner {
 public:
  CopyPlanner(const Custody::Parts& parts, Healer& healer) : parts_(parts), healer_(healer) {}

  /// Until a stop request.
  void run(const std::stop_token& stop);
  /// False while a backup or an archive, further on, may show that a copy is not needed.
  [[nodiscard]] bool is_nearly_done() const { return is_nearly_done_; }
  /// Raised when copies have become wanted.
  os::Event& planned() { return planned_; }

 private:
  struct Progress {
    std::int64_t position = 0;
    std::vector<std::string> collectors;
  };

  /// False at the journal's end.
  bool read_on();
  [[nodiscard]] std::optional<Transaction::Work> plan_for(Transaction& tx,
                                                          const TicketHistory& history) const;
  std::vector<Transaction::Work> plans_for(Transaction& tx,
                                           const std::vector<TicketId>& tickets) const;
  void plan_for_seal(const seals::Listed& listed, std::vector<Transaction::Work>& plans) const;
  void remove_project(const std::string& origin, const ProjectId& project) const;
  void take_change(const ChangeHeading& change) const;

  Custody::Parts parts_;
  Healer& healer_;
  std::atomic<bool> is_nearly_done_ = false;
  os::Event planned_;
};

}  // namespace foldpost
