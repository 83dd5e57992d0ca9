#pragma once

#include "common/server/journal/journal.hpp"
#include "common/server/peers/identity.hpp"
#include "work_server/api/project_access.hpp"

namespace foldpost {

/// Adding and changing projects, and reading their progress and their trajectories.
struct ProjectRoutes {
  const Identity& self;
  const os::Clock& clock;
  const StaffAuth& staff;
  Database& database;
  Journal& journal;
  const BlobStore& blobs;
  net::Workers& disk_workers;
  const ProjectAccess& access;

  void add_to(net::Router& router) const;

 private:
  Task<net::Response> post_project(net::Request& request) const;
  Task<net::Response> patch_project(net::Request& request) const;
  Task<net::Response> get_project(net::Request& request) const;
  Task<net::Response> get_trajectory(net::Request& request) const;
};

}  // namespace foldpost
