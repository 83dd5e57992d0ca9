#pragma once

#include "common/server/admission/admission.hpp"
#include "common/server/database/database.hpp"
#include "work_server/issuing/newcomers.hpp"
#include "work_server/scheduling/shared_scheduler.hpp"

namespace foldpost {

/// Takes a host's progress report. It is kept in memory only, and costs no commit.
struct HeartbeatRoute {
  const os::Clock& clock;
  Admission& admission;
  Database& database;
  SharedScheduler& scheduler;
  Newcomers& newcomers;
  Duration interval;

  void add_to(Router& router) const;

 private:
  Task<Response> post_heartbeat(Request& request) const;
  HeartbeatReply answer(Transaction& tx, const PublicKey& host, const Heartbeat& heartbeat) const;
};

}  // namespace foldpost
