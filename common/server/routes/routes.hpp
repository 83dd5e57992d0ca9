#pragma once

// The routes that both kinds of server have. Each is defined in the file of its name.

#include "common/records/donor_flags.hpp"
#include "common/server/admission/admission.hpp"
#include "common/server/database/database.hpp"
#include "common/server/journal/journal.hpp"
#include "common/server/monitoring/audit.hpp"
#include "common/server/monitoring/health.hpp"
#include "common/server/monitoring/server_role.hpp"
#include "common/server/peers/peers.hpp"
#include "common/server/peers/ticket_barrier.hpp"
#include "common/server/staff/staff_member.hpp"
#include "common/server/stats/keeper.hpp"
#include "common/server/store/blob_store.hpp"

namespace foldpost {

/// Sends a stored file to any caller that knows its hash.
struct DownloadRoute {
  std::string server;
  Admission& admission;
  const BlobStore& blobs;
  net::Workers& disk_workers;

  void add_to(Router& router) const;

 private:
  Task<Response> get_blob(Request& request) const;
};

/// Stores a segment that its origin is about to seal. It is claimed once the seal has come.
struct SegmentRoute {
  const Identity& self;
  Admission& admission;
  BlobStore& blobs;
  os::Disk& disk;
  net::Workers& disk_workers;
  fs::path scratch;

  void add_to(Router& router) const;

 private:
  Task<Response> put_segment(Request& request) const;
};

/// What another server needs of the records that have been pruned.
struct SnapshotRoutes {
  const Identity& self;
  Database& database;
  os::Disk& disk;
  fs::path scratch;

  void add_to(Router& router) const;

 private:
  Task<Response> get_snapshot(Request& request) const;
  Task<Response> post_names(Request& request) const;
};

/// What any server tells the network: the directory, its journal, and where results are.
struct NetworkRoutes {
  const Identity& self;
  DirectoryFile& directory;
  Admission& admission;
  Peers& peers;
  Database& database;
  Journal& journal;
  net::Workers& disk_workers;
  const Health& health;
  TicketBarrier& barrier;
  Segments& segments;

  void add_to(Router& router) const;

 private:
  /// Empty if its segment cannot be had just now.
  std::optional<TicketRecords> find_records(Transaction& tx, const TicketId& id) const;
  std::vector<CopyReport> read_copies(Transaction& tx, const PublicKey& host,
                                      const std::vector<TicketId>& kept) const;
  Task<Response> get_directory(Request& /*request*/) const;
  Task<Response> put_directory(Request& request) const;
  Task<Response> post_whereabouts(Request& request) const;
  Task<Response> post_journal(Request& request) const;
};

/// What staff may read on any server: its status, a ticket, an audit, and what staff have done.
struct StaffRoutes {
  const StaffAuth& staff;
  Database& database;
  net::Workers& disk_workers;
  const Health& health;
  Auditor auditor;
  stats::Keeper& stats_keeper;
  ServerRole& role;

  void add_to(Router& router) const;

 private:
  Task<Response> get_status(Request& request) const;
  Task<Response> get_ticket(Request& request) const;
  Task<Response> get_audit(Request& request) const;
  Task<Response> get_staff_log(Request& request) const;
};

/// Any server hides a donor's name and cancels their credit; the journal tells the others.
struct DonorRoutes {
  const Identity& self;
  const StaffAuth& staff;
  Admission& admission;
  Peers& peers;
  Database& database;
  Journal& journal;

  void add_to(Router& router) const;

 private:
  Task<Response> get_donor(Request& request) const;
  void take_change(Transaction& tx, const Request& request, const Envelope& record,
                   const FlagChange& change) const;
  Task<Response> post_flag(Request& request) const;
  Task<Response> post_query(Request& request) const;
};

/// Any server tells of a team. Only the one that the directory names founds and changes them.
struct TeamRoutes {
  const Identity& self;
  const os::Clock& clock;
  const StaffAuth& staff;
  Admission& admission;
  Peers& peers;
  Database& database;
  net::Workers& disk_workers;
  Journal& journal;
  stats::Keeper& stats_keeper;

  void add_to(Router& router) const;

 private:
  void require_team_server() const;
  [[nodiscard]] Task<std::int64_t> find_free_number() const;
  Task<Response> post_change(Request& request) const;
  Task<Response> get_team(Request& request) const;
  Task<Response> post_search(Request& request) const;
};

/// Answers 403 unless the caller is an active server. `to` is what it has asked to do.
ServerEntry require_server(const Request& request, const Identity& self, std::string_view to);

/// Reads a request whose body is a record that the caller has signed, and checks that.
Task<Admission::Admitted<Envelope>> read_own_record(Request& request, Admission& admission,
                                                    const Identity& self, Peers& peers);

}  // namespace foldpost
