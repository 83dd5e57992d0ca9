#pragma once

#include "common/server/admission/admission.hpp"
#include "common/server/database/database.hpp"
#include "common/server/journal/journal.hpp"
#include "common/server/peers/drain.hpp"
#include "common/server/staff/staff_member.hpp"

namespace foldpost {

/// Staff ready the server for a stop, and ask whether it is ready.
struct DrainRoutes {
  const Identity& self;
  const os::Clock& clock;
  const StaffAuth& staff;
  Admission& admission;
  Peers& peers;
  Drain& drain;
  Database& database;
  Journal& journal;

  void add_to(net::Router& router) const;

 private:
  [[nodiscard]] std::vector<std::string> drain_cautions() const;
  std::vector<std::string> what_a_stop_must_wait_for(Transaction& tx, Instant drained_at) const;
  Task<net::Response> get_maintenance(net::Request& request) const;
  Task<net::Response> post_maintenance(net::Request& request) const;
};

}  // namespace foldpost
