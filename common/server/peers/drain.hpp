#pragma once

#include "common/delivery/handover.hpp"
#include "common/os/latest.hpp"
#include "common/server/peers/peers.hpp"

namespace foldpost {

inline constexpr auto kDrainedReason = "it is drained for maintenance";

/// Whether the server is being readied for a stop. It is kept in memory, so a start ends it. Any
/// thread may call it.
class Drain {
 public:
  Drain(const Identity& self, Peers& peers) : self_(self), peers_(peers) {}

  /// Empty unless the server is drained.
  [[nodiscard]] std::optional<Instant> since() const { return since_.get(); }
  void set_since(std::optional<Instant> moment) { since_.set(moment); }

  /// Turns a result away only while another server can take it, so that a drain costs no bonus.
  [[nodiscard]] std::optional<RetryAfter> send_elsewhere(const Parcel& parcel) const;
  /// The work servers whose results would have nowhere to go without this server.
  [[nodiscard]] std::vector<std::string> origins_with_no_other_taker() const;

 private:
  [[nodiscard]] bool has_other_taker(const std::string& origin) const;

  const Identity& self_;
  Peers& peers_;
  os::Latest<std::optional<Instant>> since_;
};

}  // namespace foldpost
