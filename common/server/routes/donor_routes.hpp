#pragma once

#include "common/records/donor_flags.hpp"
#include "common/server/admission/admission.hpp"
#include "common/server/database/database.hpp"
#include "common/server/journal/journal.hpp"
#include "common/server/peers/peers.hpp"
#include "common/server/staff/staff_member.hpp"

namespace foldpost {

/// Any server hides a donor's name and cancels their credit; the journal tells the others.
struct DonorRoutes {
  const Identity& self;
  const StaffAuth& staff;
  Admission& admission;
  Peers& peers;
  Database& database;
  Journal& journal;

  void add_to(net::Router& router) const;

 private:
  Task<net::Response> get_donor(net::Request& request) const;
  void take_change(Transaction& tx, const net::Request& request, const Envelope& record,
                   const FlagChange& change) const;
  Task<net::Response> post_flag(net::Request& request) const;
  Task<net::Response> post_query(net::Request& request) const;
};

}  // namespace foldpost
