#include "work_server/app/work_server.hpp"

#include "work_server/api/routes.hpp"
#include "work_server/app/work_role.hpp"
#include "work_server/auditing/audit_judge.hpp"
#include "work_server/auditing/state_route.hpp"
#include "work_server/checking/checkers.hpp"
#include "work_server/checking/remote_checks.hpp"
#include "work_server/issuing/heartbeats.hpp"
#include "work_server/issuing/issuer.hpp"
#include "work_server/issuing/machines.hpp"
#include "work_server/issuing/ticket_effects.hpp"
#include "work_server/pages/budget_page.hpp"
#include "work_server/publishing/note_publisher.hpp"
#include "work_server/recovery/recovery.hpp"
#include "work_server/sealing/sealer.hpp"
#include "work_server/validation/validator.hpp"

namespace foldpost {

namespace {

void lead_work_server(const LeaderStart& start) {
  const ServerFolder& folder = start.folder;
  const ServerSettings& settings = folder.settings;
  require_confinable(settings.sandbox, "add sandbox = \"no-network\" to server.toml");
  const os::Clock& clock = os::real_clock();
  SharedScheduler scheduler(settings.budget_window, settings.heartbeat_interval, clock.now());
  Newcomers newcomers(settings.max_newcomer_tickets);
  TicketEffects ticket_effects(scheduler, newcomers, clock);
  ChangeEffects change_effects(scheduler, clock, settings.first_tickets);
  Leader leader(start, &ticket_effects, &change_effects);
  const Identity& self = leader.self;
  const StaffAuth& staff = leader.staff;
  Admission& admission = leader.admission;
  Database& database = leader.database;
  BlobStore& blobs = leader.blobs;
  net::Workers& workers = leader.disk_workers;
  database.transact_blocking([&](Transaction& tx) { scheduler.load(tx, clock.now()); });

  const Steering steering(self, clock, leader.peers, database, leader.journal, workers,
                          change_effects);
  Segments& segments = leader.segments;
  const ProjectRemover remover(self.name, clock, database, blobs, segments);
  const DiskQuotas quotas(folder, leader.directory);
  WorkRole role(
      WorkRole::Parts(self, clock, blobs, steering, remover, newcomers, quotas, settings.history,
                      UnusedResults(self.name, clock, database, blobs, settings.retention)));
  const IssueGate gate(self, leader.drain, leader.peers, admission);
  ReplayTurns turns;  // NOLINT(misc-const-correctness): its users change it
  Issuer issuer(Issuer::Parts(self, clock, admission, leader.signatures, leader.peers, gate,
                              database, leader.journal, leader.barrier, scheduler, newcomers,
                              quotas, turns, role.metrics, settings.max_tickets_per_host));
  Validator validator(ResultJudge::Parts(self, clock, leader.peers, database, leader.journal, blobs,
                                         leader.healer, turns),
                      leader.results_queued, workers);
  const Checkers checkers(folder, validator);
  const AuditJudge audits(
      AuditJudge::Parts(self, clock, leader.peers, database, leader.journal, blobs));
  const Recovery recovery(self, clock, admission, leader.peers, database, leader.journal, blobs,
                          segments);
  const Sealer sealer(leader.pruner_for(role), blobs, start.disk, folder.scratch());
  const std::jthread sealing(std::bind_front(&Sealer::run, &sealer));
  const UsedUnits used(self.name, segments);
  const ProjectAccess projects(self.name, clock, database, scheduler, gate, steering);
  const NotePublisher notes(
      NotePublisher::Parts(self, clock, leader.peers, database, leader.journal, blobs,
                           std::bind_front(&ProjectAccess::read_status, &projects)));
  const auto add_routes = [&](Router& router) {
    issuer.add_routes(router);
    validator.add_routes(router);
    StretchStateRoute(clock, admission, database, blobs, start.disk, workers, folder.scratch())
        .add_to(router);
    MachineRoute(clock, admission, scheduler).add_to(router);
    HeartbeatRoute(clock, admission, database, scheduler, newcomers, settings.heartbeat_interval)
        .add_to(router);
    UploadRoute(staff, admission, database, blobs, start.disk, workers, folder.scratch(), quotas)
        .add_to(router);
    ProjectRoutes(staff, database, blobs, workers, projects, used, quotas).add_to(router);
    SteeringRoutes(staff, database, blobs, workers, projects, quotas).add_to(router);
    RemovalRoutes(staff, database, workers, projects, remover).add_to(router);
    ArchiveRoutes(staff, database, blobs, workers, projects, segments).add_to(router);
    BudgetRoutes(clock, staff, database, workers, scheduler, gate, steering).add_to(router);
    HostRoutes(clock, staff, database, scheduler, steering, settings.max_tickets_per_host)
        .add_to(router);
    ReleaseRoute(staff, database, scheduler, newcomers).add_to(router);
    BackupEndRoute(staff, database, blobs, workers, leader.healer, segments, steering)
        .add_to(router);
  };
  BudgetPage budget_page(scheduler, gate, clock);
  leader.serve({.role = role,
                .recover = std::bind_front(&Recovery::recover_ticket, &recovery),
                .add_routes = add_routes,
                .pages = {{.path = "/budgets",
                           .title = "Budgets",
                           .form = work_templates().at("budgets.html"),
                           .values = std::bind_front(&BudgetPage::values, &budget_page)}}});
}

}  // namespace

ServerProgram work_server_program() {
  return {.role = Role::work,
          .lead = lead_work_server,
          .assist = check_as_replica,
          .only_check = check_for_server};
}

}  // namespace foldpost
