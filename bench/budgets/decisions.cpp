#include "bench/budgets/decisions.hpp"

#include "common/fleet_simulation/origin.hpp"
#include "common/os/clock.hpp"
#include "common/server/database/database.hpp"
#include "common/server/database/migrate.hpp"
#include "common/server/database/private_postgres.hpp"
#include "work_server/issuing/unit_choice.hpp"
#include "work_server/projects/projects.hpp"
#include "work_server/scheduling/groups.hpp"

namespace foldpost::bench {
namespace {

using simulation::numbered;

constexpr std::int64_t kHosts = 2000;
constexpr std::int64_t kRequestsEachSecond = 100;
constexpr std::int64_t kInstitutes = 10;
constexpr std::int64_t kLabs = 100;

class Samples {
 public:
  template <class Work>
  auto time(const Work& work) {
    const auto began = std::chrono::steady_clock::now();
    auto result = work();
    microseconds_.push_back(
        std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - began)
            .count());
    return result;
  }

  Spread spread() {
    std::ranges::sort(microseconds_);
    const std::size_t count = microseconds_.size();
    return {.median = microseconds_[count / 2],
            .mean = std::ranges::fold_left(microseconds_, 0.0, std::plus()) /
                    static_cast<double>(count),
            .p99 = microseconds_[count * 99 / 100]};
  }

 private:
  std::vector<double> microseconds_;
};

void add_projects(Transaction& tx, std::int64_t count, std::int64_t clones, Time now) {
  for (std::int64_t lab = 0; lab < kLabs; ++lab) {
    const auto institute = fmt::format("institute{}", lab % kInstitutes);
    groups::change(tx, institute, {});
    groups::change(tx, fmt::format("lab{}", lab), {.parent = institute, .shares = 1 + (lab % 7)});
  }
  for (std::int64_t number = 0; number < count; ++number) {
    const auto file = [&](const char* name) {
      return FileRef{
          .name = name, .sha256 = sha256(fmt::format("{}{}", name, number)), .size = kMiB};
    };
    const std::int64_t atoms = 10'000 + (number * 100);
    const RunSpec run{
        .inputs = {file(file_name::kSystem), file(file_name::kIntegrator), file(file_name::kState)},
        .topology = file("topology"),
        .facts = {.atoms = atoms,
                  .moving_atoms = atoms,
                  .frame_atoms = atoms,
                  .temperature = 300,
                  .state_bytes = kMiB}};
    projects::add(tx, numbered<ProjectId>(number),
                  {.settings = {.name = fmt::format("project{}", number),
                                .budget = fmt::format("lab{}", number % kLabs),
                                .clones = clones,
                                .gens = 100,
                                .frame_steps = 25000},
                   .runs = {run}},
                  now);
  }
}

/// Leaves the trajectory as a good result would.
void finish(Transaction& tx, Shortlists& shortlists, const Unit& unit) {
  tx.execute(
      "UPDATE trajectories SET gen = gen + 1, step = step + $4, ticket = NULL, reissue_at = NULL"
      " WHERE (project, run, clone) = ($1, $2, $3)",
      unit.project, unit.run, unit.clone, unit.steps);
  shortlists.note_freed(unit, unit.first_step + unit.steps);
}

}  // namespace

DecisionTimes time_decisions(const fs::path& folder, std::int64_t projects, std::int64_t clones,
                             std::int64_t decisions) {
  const PrivatePostgres postgres(os::real_disk(), folder / "postgres", {});
  Database database(postgres.connection_string());
  Time now = os::real_clock().now();
  SharedScheduler scheduler(7 * 24h, 5min, now);
  DecisionTimes times{.projects = projects, .decisions = decisions};
  database.transact_blocking([&](Transaction& tx) {
    prepare_database(tx, "bench", {});
    add_projects(tx, projects, clones, now);
    tx.execute("ANALYZE");
    scheduler.load(tx, now);
    times.ready = tx.value<std::int64_t>("SELECT count(*) FROM ready_trajectories");
  });

  Samples project;
  Samples whole;
  Samples claim;
  Samples plan;
  const WorkRequest request{.device = "gpu",
                            .traits = DeviceTraits{.platform = "cuda", .memory_bytes = 8 * kGiB}};
  std::map<PublicKey, Ticket> held;
  for (std::int64_t number = 0; number < decisions;
       ++number, now += Duration(1s) / kRequestsEachSecond) {
    const auto host = numbered<PublicKey>(number % kHosts);
    database.transact_blocking([&](Transaction& tx) {
      if (const auto earlier = held.extract(host)) {
        finish(tx, scheduler.shortlists(), earlier.mapped().unit);
        scheduler.with([&](Scheduler& locked) {
          locked.fleet.end(earlier.mapped().id, earlier.mapped().unit.steps, now, now);
        });
      }
      const auto chosen =
          whole.time([&] { return choose_unit(tx, scheduler, host, request, true, now); });
      if (!chosen) throw Error("a host got no unit: {}", chosen.error().reason);
      const Ticket& ticket = held[host] = {.id = numbered<TicketId>(number),
                                           .unit = chosen->unit,
                                           .host = host,
                                           .device = request.device,
                                           .issued_at = now,
                                           .timeout = chosen->settings.timeout,
                                           .deadline = chosen->settings.deadline,
                                           .inputs = chosen->inputs,
                                           .limits = chosen->limits};
      if (!claim.time([&] { return trajectories::claim(tx, ticket); }))
        throw Error("a claim failed");
      scheduler.shortlists().note_taken(ticket.unit);
      scheduler.with([&](Scheduler& locked) {
        std::ignore = project.time(
            [&] { return locked.choose(locked.fleet.greet(host, request, now), now); });
        locked.fleet.issue(ticket);
        if (number % kRequestsEachSecond != 0) return;
        plan.time([&] {
          locked.tick(now);
          return 0;
        });
      });
    });
  }
  times.project_us = project.spread();
  times.whole_us = whole.spread();
  times.claim_us = claim.spread();
  times.plan_us = plan.spread();
  return times;
}

}  // namespace foldpost::bench
