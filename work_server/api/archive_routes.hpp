#pragma once

#include "work_server/api/project_access.hpp"

namespace foldpost {

/// Removing the files of used results once they have been exported.
struct ArchiveRoutes {
  const StaffAuth& staff;
  Database& database;
  BlobStore& blobs;
  net::Workers& disk_workers;
  const ProjectAccess& access;

  void add_to(net::Router& router) const;

 private:
  Task<net::Response> post_archive(net::Request& request) const;
};

}  // namespace foldpost
