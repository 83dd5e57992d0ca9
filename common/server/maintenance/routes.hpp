#pragma once

// The staff's routes for looking after a server.

#include "common/server/admission/admission.hpp"
#include "common/server/database/database.hpp"
#include "common/server/folder/server_folder.hpp"
#include "common/server/journal/journal.hpp"
#include "common/server/peers/drain.hpp"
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
  Peers& peers;
  Database& database;
  std::string connection_string;
  const BlobStore& blobs;
  net::Workers& disk_workers;

  void add_to(Router& router) const;

 private:
  Task<Response> post_backup(Request& request) const;
  Task<Response> get_database(Request& request) const;
  Task<Response> get_file_list(Request& request) const;
};

/// Staff ready the server for a stop, and ask whether it is ready.
struct DrainRoutes {
  const Identity& self;
  const os::Clock& clock;
  const StaffAuth& staff;
  Admission& admission;
  Peers& peers;
  Drain& drain;
  Database& database;
  Journal& journal;

  void add_to(Router& router) const;

 private:
  [[nodiscard]] std::vector<std::string> drain_cautions() const;
  std::vector<std::string> what_a_stop_must_wait_for(Transaction& tx, Instant drained_at) const;
  Task<Response> get_maintenance(Request& request) const;
  Task<Response> post_maintenance(Request& request) const;
};

}  // namespace foldpost
