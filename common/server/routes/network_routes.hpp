#pragma once

#include "common/server/database/database.hpp"
#include "common/server/journal/journal.hpp"
#include "common/server/monitoring/health.hpp"

namespace foldpost {

/// What any server tells the network: the directory, its journal, and where results are.
struct NetworkRoutes {
  DirectoryFile& directory;
  Admission& admission;
  Peers& peers;
  Database& database;
  Journal& journal;
  net::Workers& disk_workers;
  const Health& health;

  void add_to(net::Router& router) const;

 private:
  Task<net::Response> get_directory(net::Request& /*request*/) const;
  Task<net::Response> put_directory(net::Request& request) const;
  Task<net::Response> post_whereabouts(net::Request& request) const;
  Task<net::Response> post_journal(net::Request& request) const;
};

}  // namespace foldpost
