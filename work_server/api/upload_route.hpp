#pragma once

#include "common/server/admission/admission.hpp"
#include "common/server/database/database.hpp"
#include "common/server/staff/staff_member.hpp"
#include "common/server/store/blob_store.hpp"

namespace foldpost {

/// Takes a project's files, before the request that names them.
struct UploadRoute {
  const StaffAuth& staff;
  Admission& admission;
  Database& database;
  BlobStore& blobs;
  os::Disk& disk;
  net::Workers& disk_workers;
  fs::path scratch_folder;

  void add_to(net::Router& router) const;

 private:
  Task<net::Response> put_blob(net::Request& request) const;
};

}  // namespace foldpost
