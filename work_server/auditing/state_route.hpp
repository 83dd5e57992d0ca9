#pragma once

#include "common/server/admission/admission.hpp"
#include "common/server/database/database.hpp"
#include "common/server/store/blob_store.hpp"

namespace foldpost {

/// Takes from a host the state at which its audited stretch began.
struct StretchStateRoute {
  const os::Clock& clock;
  Admission& admission;
  Database& database;
  BlobStore& blobs;
  os::Disk& disk;
  net::Workers& disk_workers;
  fs::path scratch_folder;

  void add_to(Router& router) const;

 private:
  Task<Response> put_state(Request& request) const;
};

}  // namespace foldpost
