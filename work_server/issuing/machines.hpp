#pragma once

#include "common/server/admission/admission.hpp"
#include "work_server/scheduling/shared_scheduler.hpp"

namespace foldpost {

/// Tells a host what its donor's devices are doing.
struct MachineRoute {
  const os::Clock& clock;
  Admission& admission;
  SharedScheduler& scheduler;

  void add_to(Router& router) const;

 private:
  Task<Response> post_query(Request& request) const;
};

}  // namespace foldpost
