#pragma once

#include "common/server/admission/admission.hpp"
#include "common/server/database/database.hpp"
#include "common/server/folder/server_folder.hpp"
#include "common/server/staff/staff_member.hpp"
#include "common/server/store/blob_store.hpp"

namespace foldpost {

/// What `foldpost backup` needs from another machine. The key and the database's password stay
/// here.
struct BackupRoutes {
  const ServerFolder& folder;
  const DirectoryFile& directory;
  const StaffAuth& staff;
  Admission& admission;
  Database& database;
  std::string connection_string;
  const BlobStore& blobs;
  net::Workers& disk_workers;

  void add_to(net::Router& router) const;

 private:
  Task<net::Response> post_backup(net::Request& request) const;
  Task<net::Response> get_database(net::Request& request) const;
  Task<net::Response> get_file_list(net::Request& request) const;
};

}  // namespace foldpost
