#pragma once

#include "common/server/admission/admission.hpp"
#include "common/server/journal/journal.hpp"
#include "common/server/peers/peers.hpp"
#include "common/server/staff/staff_member.hpp"
#include "common/server/stats/keeper.hpp"

namespace foldpost {

/// Any server tells of a team. Only the one that the directory names founds and changes them.
struct TeamRoutes {
  const Identity& self;
  const os::Clock& clock;
  const StaffAuth& staff;
  Admission& admission;
  Peers& peers;
  Database& database;
  Journal& journal;
  stats::Keeper& stats_keeper;

  void add_to(net::Router& router) const;

 private:
  void require_team_server() const;
  Task<net::Response> post_change(net::Request& request) const;
  Task<net::Response> get_team(net::Request& request) const;
};

}  // namespace foldpost
