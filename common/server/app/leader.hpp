#pragma once

#include "common/server/app/server_process.hpp"
#include "common/server/database/private_postgres.hpp"
#include "common/server/healing/healer.hpp"
#include "common/server/intake/receipt_writer.hpp"
#include "common/server/maintenance/client_downloads.hpp"
#include "common/server/maintenance/recovery_loop.hpp"
#include "common/server/monitoring/health.hpp"
#include "common/server/monitoring/server_role.hpp"
#include "common/server/peers/ticket_barrier.hpp"
#include "common/server/pruning/pruner.hpp"
#include "common/server/replicas/election.hpp"
#include "common/server/stats/keeper.hpp"
#include "common/server/web/role_pages.hpp"

namespace foldpost {

/// What a process knows as it takes the lead.
struct LeaderStart {
  const ServerFolder& folder;
  os::Disk& disk;
  std::stop_token stop;
  /// A private database needs neither, as no other process can reach it.
  std::optional<Term> term;
  Election* election = nullptr;
};

/// Wires what both kinds of server have in the process that leads. This is all of a server that has
/// one process. Only a program's own wiring takes this; every other class takes its parts.
class Leader : public ServerProcess {
 public:
  /// What makes it a work server or a collector.
  struct RoleParts {
    ServerRole& role;
    RecoveryLoop::Recover recover;
    std::function<void(Router&)> add_routes = [](Router& /*router*/) {};
    web::RolePages pages;
  };

  /// Opens and migrates the database.
  explicit Leader(const LeaderStart& start, OwnTickets* own_tickets = nullptr,
                  OwnChanges* own_changes = nullptr);

  [[nodiscard]] Pruner pruner_for(ServerRole& role);
  /// Until the start's stop request.
  void serve(const RoleParts& parts);

 private:
  /// Gives the connection string.
  std::string start_database();
  Router protocol_routes(const RoleParts& parts);

  LeaderStart start_;
  OwnTickets* own_tickets_;
  std::unique_ptr<PrivatePostgres> postgres_;
  std::string connection_string_ = start_database();

 public:
  Database database{connection_string_};
  Journal journal;
  /// Raised when a result may have become ready to check or to forward.
  os::Event results_queued;
  Peers peers{self, clock};
  Drain drain{self, peers};
  StaffAuth staff{.own_key = self.key.public_key(), .directory = directory, .clock = clock};
  TicketBarrier barrier{self, clock, peers};
  FileFetcher::Parts files{
      .self = self, .peers = peers, .blobs = blobs, .disk = disk, .scratch = folder.scratch()};
  Healer healer{files, clock, admission, database, disk_workers};
  Segments segments{self, peers, blobs, start_.stop};

 private:
  ReceiptWriter receipts_{{.self = self,
                           .peers = peers,
                           .drain = drain,
                           .database = database,
                           .journal = journal,
                           .results_queued = results_queued,
                           .blobs = blobs,
                           .segments = segments,
                           .own_tickets = own_tickets_}};
  OfferHandler offers_{offer_handler_parts(receipts_)};
  ClientDownloads downloads_ =
      ClientDownloads(directory, admission, database, healer, files, disk_workers);
  stats::Keeper stats_keeper_{database, clock, folder.settings.web.has_value()};
  Health health_ = Health(self, folder, disk, clock, admission, peers, drain);
};

}  // namespace foldpost
