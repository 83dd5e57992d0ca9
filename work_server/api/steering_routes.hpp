#pragma once

#include "work_server/api/project_access.hpp"
#include "work_server/projects/branching.hpp"

namespace foldpost {

/// Adding runs and gens to a project, and stopping and restarting its trajectories.
struct SteeringRoutes {
  const os::Clock& clock;
  const StaffAuth& staff;
  Database& database;
  const BlobStore& blobs;
  net::Workers& disk_workers;
  const ProjectAccess& access;
  const Brancher& brancher;

  void add_to(net::Router& router) const;

 private:
  Task<net::Response> post_runs(net::Request& request) const;
  Task<net::Response> post_extension(net::Request& request) const;
  Task<net::Response> get_trajectories(net::Request& request) const;
  Task<net::Response> patch_trajectory(net::Request& request) const;
};

}  // namespace foldpost
