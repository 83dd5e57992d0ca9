#include "common/server/app/leader.hpp"

#include <spdlog/spdlog.h>

#include "common/server/database/migrate.hpp"
#include "common/server/folder/disk_reserve.hpp"
#include "common/server/healing/scrubber.hpp"
#include "common/server/intake/result_queue.hpp"
#include "common/server/journal/registers.hpp"
#include "common/server/maintenance/cleanup.hpp"
#include "common/server/maintenance/routes.hpp"
#include "common/server/monitoring/health.hpp"
#include "common/server/monitoring/metrics.hpp"
#include "common/server/peers/follower.hpp"
#include "common/server/pruning/snapshot.hpp"
#include "common/server/replicas/referral.hpp"
#include "common/server/routes/routes.hpp"
#include "common/server/store/store_change.hpp"
#include "common/server/web/website.hpp"

namespace foldpost {
namespace {

/// Runs the SQL in schema/, and then the parts of a migration that SQL cannot do.
void migrate(Transaction& tx, const Identity& self, Journal& journal) {
  constexpr std::int64_t kFirstSchemaWithFileOwners = 3;
  constexpr std::int64_t kFirstSchemaWithTeams = 6;
  constexpr std::int64_t kFirstSchemaWithSeals = 17;
  const std::int64_t found = prepare_database(tx, self.name, self.directory.network_key());
  if (found < kFirstSchemaWithFileOwners) result_queue::claim_all_files(tx);
  if (found < kFirstSchemaWithSeals) {
    result_queue::measure_all(tx);
    journal.take_seals_and_erasures_again(tx);
  }
  // Such a database has the teams' records that newer peers sent it, but no tables made of them.
  if (found < kFirstSchemaWithTeams) {
    for (const Envelope& record : journal_table::about_no_ticket(tx)) registers::take(tx, record);
  }
}

}  // namespace

Leader::Leader(const LeaderStart& start, OwnTickets* own_tickets, OwnChanges* own_changes)
    : ServerProcess(start.folder, start.disk),
      start_(start),
      own_tickets_(own_tickets),
      journal(self.name, own_tickets, own_changes) {
  const std::optional<Term>& term = start_.term;
  database.transact_blocking([&](Transaction& tx) {
    migrate(tx, self, journal);
    if (term) term->begin(tx);
    recall_clocks(tx, peers);
  });
  if (term) database.guard_writes(std::bind_front(&Term::require_current, *term));
  adopt_store(folder, blobs, database, start_.stop);
  if (term) start_.election->note_begun(*term);
  if (const fs::path file = folder.path / kRebuildingFile; fs::exists(file))
    peers.insist_on(os::read_file(file, kKiB));
  std::ignore = admission.room_on_disk();
  peers.begin_waiting();
}

std::string Leader::start_database() {
  if (folder.settings.database) return *folder.settings.database;
  postgres_ = std::make_unique<PrivatePostgres>(disk, folder.postgres(), start_.stop);
  return postgres_->connection_string();
}

Pruner Leader::pruner_for(ServerRole& role) {
  return Pruner(self, clock, peers, database, journal, healer, segments, role,
                folder.settings.history);
}

Router Leader::protocol_routes(const RoleParts& parts) {
  Router router = file_routes(offers_);
  ReferralRoute(self.key.public_key(), blobs, disk_workers, receipts_).add_to(router);
  NetworkRoutes(self, directory, admission, peers, database, journal, disk_workers, health_,
                barrier, segments)
      .add_to(router);
  SnapshotRoutes(self, database, disk, folder.scratch()).add_to(router);
  healer.add_routes(router);
  downloads_.add_to(router);
  const Auditor auditor(self, database, blobs, segments);
  StaffRoutes(staff, database, disk_workers, health_, auditor, stats_keeper_, parts.role)
      .add_to(router);
  DrainRoutes(self, clock, staff, admission, peers, drain, database, journal).add_to(router);
  BackupRoutes(folder, directory, staff, admission, peers, database, connection_string_, blobs,
               disk_workers)
      .add_to(router);
  TeamRoutes(self, clock, staff, admission, peers, database, disk_workers, journal, stats_keeper_)
      .add_to(router);
  DonorRoutes(self, staff, admission, peers, database, journal).add_to(router);
  parts.add_routes(router);
  router.start_with([this](Request& request) {
    take_as_relayed(request, self.key.public_key());
    admission.limit_caller(request);
    if (request.method != "GET" && request.peer_key && staff.knows(*request.peer_key))
      DiskReserve(folder).draw();
  });
  return router;
}

void Leader::serve(const RoleParts& parts) {
  const ServerSettings& settings = folder.settings;
  health_.role = &parts.role;
  const Router routes = protocol_routes(parts);
  web::Website website({.server = self.name,
                        .database = database,
                        .keeper = stats_keeper_,
                        .clock = clock,
                        .directory = directory,
                        .blobs = blobs,
                        .segments = segments,
                        .servers = [this] { return health_.status_of_servers(); },
                        .network = [this] { return health_.network(); },
                        .require_room =
                            [this] {
                              if (DiskReserve(folder).is_in_use())
                                throw HttpError(Status::unavailable, "the disk is full");
                            }},
                       parts.pages, admission, [this] {
                         return database.seconds_worked() + disk_workers.seconds_worked();
                       });
  const Router metrics = metrics_routes(database, health_, parts.role);
  net::HttpServer http(settings.stall_limit, disk_workers);
  listen(http, {.protocol = routes, .web = website.router(), .metrics = metrics});
  if (start_.term) database.transact_blocking(std::bind_front(&Term::announce, *start_.term));

  SnapshotTaker snapshots(self, database, journal, disk, folder.scratch());
  const Follower follower{.parts = PageTaker::Parts(self, clock, database, journal, peers),
                          .prepare = std::bind_front(&SnapshotTaker::take_if_new, &snapshots)};
  const ThreadPerServer followers(
      directory, [&](const ServerEntry& server) { return server.name != self.name; },
      std::bind_front(&Follower::follow, &follower));
  const RecoveryLoop recovery(clock, peers, database, files, folder.path / kRebuildingFile);
  const Scrubber scrubber(clock, database, healer, segments, settings.scrub_interval);
  const Pruner pruner = pruner_for(parts.role);
  const Cleanup cleanup(clock, peers, database, blobs, uploads, parts.role, settings.retention);
  const std::array threads{
      std::jthread(std::bind_front(&RecoveryLoop::run, &recovery), parts.recover),
      std::jthread(std::bind_front(&Cleanup::run, &cleanup)),
      std::jthread(std::bind_front(&Healer::run, &healer)),
      std::jthread(std::bind_front(&ClientDownloads::run, &downloads_)),
      std::jthread(std::bind_front(&Scrubber::run, &scrubber)),
      std::jthread(std::bind_front(&Pruner::run, &pruner)),
      std::jthread(std::bind_front(&Leader::watch_store, this)),
      std::jthread(log_warnings, std::cref(health_)),
      std::jthread(keep_vitals, std::ref(health_), std::ref(database), std::ref(journal.grew())),
      std::jthread(std::bind_front(&stats::Keeper::follow, &stats_keeper_),
                   std::ref(journal.grew()))};
  http.start();
  spdlog::info("{} is serving {} on {}{}", self.name, settings.url, settings.listen.text(),
               settings.web ? fmt::format(", and stats on http://{}", settings.web->text()) : "");

  while (!start_.stop.stop_requested()) os::pause_for(24h, start_.stop);
  http.stop();
  website.stop();
  blobs.hang_up();
  disk_workers.join();
  database.join();
}

}  // namespace foldpost
