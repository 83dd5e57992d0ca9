#include "work_server/issuing/unit_choice.hpp"

#include <ranges>

#include "common/budgets/fair_credit.hpp"
#include "common/protocol/matching.hpp"
#include "common/server/journal/journal_table.hpp"
#include "work_server/auditing/audit_tables.hpp"
#include "work_server/projects/projects.hpp"

namespace foldpost {
namespace {

/// For a host whose caps leave too little room: all writers wait while it is served.
constexpr std::size_t kMaxProjectsTried = 32;
constexpr Duration kLookAtPausedAfter = 1h;

ChosenUnit unit_at(const trajectories::Head& head, const ProjectTerms& project, std::int64_t steps,
                   const RunSpec& run) {
  const ProjectSettings& settings = project.settings;
  const bool draws_velocities =
      head.redraws_velocities || (head.gen == 0 && !run.facts.keeps_velocities.value_or(false));
  ChosenUnit chosen{
      .unit = {.project = project.id,
               .project_name = settings.name,
               .run = head.run,
               .clone = head.clone,
               .gen = head.gen,
               .first_step = head.step,
               .steps = std::min(steps, head.last_step - head.step),
               .frame_steps = settings.frame_steps,
               .checkpoint_steps = settings.checkpoint_steps,
               .precision = settings.precision,
               .draw_velocities_at =
                   draws_velocities ? std::optional(run.facts.temperature) : std::nullopt,
               .divisible = settings.divisible,
               .disable_pme_stream = settings.disable_pme_stream,
               .force_groups = run.facts.force_groups,
               .debug = settings.debug},
      .inputs = run.inputs,
      .topology = run.topology,
      .limits = result_limits(settings, run.facts),
      .settings = settings,
      .cost = project.cost};
  if (!run.facts.series.empty()) chosen.unit.series_steps = settings.series_steps;
  if (!run.facts.globals.empty()) {
    chosen.unit.globals_steps = settings.globals_steps.value_or(settings.frame_steps);
  }
  for (FileRef& input : chosen.inputs) {
    if (input.name == file_name::kState) {
      input = {.name = input.name, .sha256 = head.state, .size = head.state_size};
    }
  }
  return chosen;
}

/// Shortens it to end within `time`, or says why it cannot. `speed` is the device's, if known.
std::optional<std::string> fit_into(Duration time, std::optional<double> speed,
                                    ChosenUnit& chosen) {
  constexpr double kMargin = 0.9;
  const std::int64_t atoms = chosen.limits.costed_atoms();
  const double step_s = speed ? chosen.cost.of_step(atoms) / *speed
                              : chosen.cost.factor * usual_step_time(atoms, chosen.processor);
  const double fitting = kMargin * to_seconds(time) / step_s;
  if (fitting >= static_cast<double>(chosen.unit.steps)) return std::nullopt;
  if (fitting < 1 || !chosen.unit.divisible || chosen.unit.debug.value_or(false))
    return fmt::format("its next unit must be whole, and would not end within {}", describe(time));
  chosen.unit.steps = static_cast<std::int64_t>(fitting);
  return std::nullopt;
}

void add_stretches(ChosenUnit& chosen, const WorkRequest& request) {
  Unit& unit = chosen.unit;
  if (unit.debug.value_or(false)) return;
  if (chosen.settings.replay == ReplayPolicy::whole) unit.must_repeat = true;
  if (!request.traits || !request.traits->kind) return;
  const std::int64_t count = audit_rules::count_stretches(
      unit.steps,
      chosen.cost.factor * usual_step_time(chosen.limits.costed_atoms(), chosen.processor),
      chosen.settings.stretch_steps);
  unit.stretch_steps = (unit.steps + count - 1) / count;
  // A unit that was taken up again has more stretches than it was asked for.
  chosen.limits.kept_states = count > 1 ? count + 1 : 1;
}

/// Its steps, its start and its seeds.
ChosenUnit replay_for(const Ticket& audited, std::int64_t steps_done,
                      const audit_rules::AuditPlan& plan) {
  ChosenUnit chosen{.unit = audited.unit,
                    .inputs = audited.inputs,
                    .limits = audited.limits,
                    .audit = audited.id};
  Unit& unit = chosen.unit;
  const std::int64_t end = plan.next ? plan.next->first_step : unit.first_step + steps_done;
  unit.replay = plan.kind ? replay_of(*plan.kind, plan.replayed()) : Replay();
  if (plan.start == audit_rules::StartState::held) {
    const Stretch& stretch = plan.stretches.back();
    unit.first_step = stretch.first_step;
    unit.draw_velocities_at.reset();
    *std::ranges::find(chosen.inputs, file_name::kState, &FileRef::name) =
        stretch.start.value_or(FileRef());
  }
  unit.steps = end - unit.first_step;
  unit.divisible = false;
  unit.stretch_steps = chosen.limits.kept_states = std::nullopt;
  unit.must_repeat.reset();
  return chosen;
}

std::optional<std::string> why_unfit(const ChosenUnit& chosen, const WorkRequest& request) {
  UnitNeeds needs = unit_needs(total_size(chosen.inputs), chosen.limits);
  if (request.cached) {
    auto lacking = chosen.inputs;
    std::erase_if(lacking, [&](const FileRef& input) {
      return std::ranges::contains(*request.cached, input.sha256);
    });
    needs.transfer_bytes = unit_needs(total_size(lacking), chosen.limits).transfer_bytes;
  }
  return why_too_large(needs, request);
}

std::optional<Shortlists::Next> next_of(
    Transaction& tx, Shortlists& shortlists, const ProjectTerms& project,
    const std::map<ProjectId, std::vector<std::int64_t>>& cached_runs, bool reissue) {
  // The scheduler hears only at its next count that a debug project has been given up.
  if (project.settings.debug && projects::ready_count(tx, project.id) == 0) return std::nullopt;
  auto next = shortlists.next(tx, project.id, reissue);
  const auto runs = cached_runs.find(project.id);
  if (!next || runs == cached_runs.end() || std::ranges::contains(runs->second, next->head.run))
    return next;
  const auto head = trajectories::next_ready_of_runs(tx, project.id, runs->second, reissue);
  const auto run = head ? projects::run(tx, project.id, head->run) : std::nullopt;
  return head && run ? Shortlists::Next{.head = *head, .run = *run} : next;
}

}  // namespace

std::expected<ChosenUnit, Scheduler::NoWork> choose_unit(
    Transaction& tx, SharedScheduler& scheduler, const PublicKey& host, const WorkRequest& request,
    std::set<ProjectId> passed_over, bool reissue, Time now) {
  auto cached_runs = projects::runs_with_systems(tx, request.cached.value_or(std::vector<Hash>()));
  const std::size_t most_passed_over = passed_over.size() + kMaxProjectsTried;
  std::optional<std::string> unfit;
  for (;;) {
    ProjectTerms project;
    Processor processor = Processor::gpu;
    std::optional<double> speed;
    const auto steps = scheduler.with([&](Scheduler& locked) {
      Device& device = locked.fleet.greet(host, request, now);
      processor = processor_of(device.record);
      speed = device.speed();
      device.wishes.cached.insert_range(cached_runs | std::views::keys);
      device.wishes.passed_over = passed_over;
      return locked.choose(device, now).transform([&](const Scheduler::Choice& choice) {
        project = choice.project->terms;
        return choice.steps;
      });
    });
    if (!steps) {
      return std::unexpected(unfit && !steps.error().has_unbudgeted
                                 ? Scheduler::NoWork{.reason = *std::move(unfit)}
                                 : steps.error());
    }

    if (const auto next = next_of(tx, scheduler.shortlists(), project, cached_runs, reissue)) {
      ChosenUnit chosen = unit_at(next->head, project, *steps, next->run);
      chosen.processor = processor;
      unfit = request.max_time ? fit_into(*request.max_time, speed, chosen) : std::nullopt;
      add_stretches(chosen, request);
      if (!unfit) unfit = why_unfit(chosen, request);
      if (!unfit) return chosen;
    }
    passed_over.insert(project.id);
    if (unfit && passed_over.size() >= most_passed_over)
      return std::unexpected(Scheduler::NoWork{.reason = *std::move(unfit)});
  }
}

std::optional<ChosenUnit> choose_replay(Transaction& tx, SharedScheduler& scheduler,
                                        const PublicKey& host, const WorkRequest& request,
                                        const std::set<ProjectId>& passed_over, Time since,
                                        Time now) {
  const DeviceTraits traits = request.traits.value_or(DeviceTraits());
  const PublicKey& donor = request.grant.signer;
  const auto wanted = audit_tables::wanted(
      tx, donor, traits.kind, audit_tables::class_of(traits.platform.value_or("")), since);
  for (const auto& audit : wanted) {
    const TicketHistory history = journal_table::history(tx, audit.ticket);
    const auto entry = settle(history);
    if (!history.ticket || !entry || entry->invalid() || !audit.plan.can_be_run()) {
      audit_tables::want_replay(tx, audit.ticket, audit.expires_at);
      continue;
    }
    const Ticket& audited = history.ticket->record;
    ChosenUnit chosen = replay_for(audited, entry->steps, audit.plan);
    const ProjectTerms terms = scheduler.terms_of(tx, audited.unit.project);
    if (!terms.settings.is_running()) {
      audit_tables::want_replay(tx, audit.ticket, now + kLookAtPausedAfter);
      continue;
    }
    chosen.settings = terms.settings;
    // No answer could be judged once its audit has gone on without it.
    chosen.settings.deadline = terms.settings.timeout;
    chosen.cost = terms.cost;
    chosen.topology = projects::run(tx, terms.id, audited.unit.run).value_or(RunSpec()).topology;
    const auto speed = scheduler.with([&](Scheduler& locked) {
      const Device& device = locked.fleet.greet(host, request, now);
      chosen.processor = processor_of(device.record);
      return device.speed();
    });
    // The last frame and the last row follow from the end state.
    const bool could_know_answer = audit.plan.kind && !audit.plan.next &&
                                   chosen.unit.frames_in(chosen.unit.steps) <= 1 &&
                                   trajectories::has_continued(tx, audited.unit, donor);
    if (!could_know_answer && !passed_over.contains(terms.id) &&
        !Requirements(terms.settings).obstacle_for(DeviceKind(traits)) &&
        !why_unfit(chosen, request) &&
        !fit_into(std::min(terms.settings.timeout, request.max_time.value_or(Duration::max())),
                  speed, chosen))
      return chosen;
    // Those that suit no device must not hide the rest.
    if (std::ssize(wanted) >= audit_tables::kMostWanted)
      audit_tables::want_replay(tx, audit.ticket, now);
  }
  return std::nullopt;
}

}  // namespace foldpost
