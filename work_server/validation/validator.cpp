#include "work_server/validation/validator.hpp"

#include <spdlog/spdlog.h>

#include "common/protocol/points.hpp"
#include "common/runner/core.hpp"
#include "common/server/intake/result_queue.hpp"
#include "common/server/journal/returned_tickets.hpp"
#include "work_server/projects/projects.hpp"
#include "work_server/projects/trajectories.hpp"

namespace foldpost {
namespace {

constexpr Duration kIdleCheck = 1s;
/// A check that hangs must not stop the queue. The size counts too: a second for each MiB.
constexpr Duration kLeastTimeToCheck = 60s;

/// The longer a result has waited, the less often it is tried, so that thousands which wait for a
/// lost parent do not crowd the queue.
Time next_try(const Parcel& result, Time now) {
  const Duration waited = result.receipt ? now - (*result.receipt)->accepted_at : 0s;
  return now + std::clamp<Duration>(waited / 4, 10s, 1h);
}

/// Whether the core brought this on itself, as opposed to being killed from outside.
bool crashed(const os::Exit& exit) {
  return exit.signal == SIGSEGV || exit.signal == SIGABRT || exit.signal == SIGFPE;
}

std::string why_released(const Manifest& manifest) {
  return manifest.failure ? "it failed on the host: " + printable(*manifest.failure)
                          : "it was only released";
}

/// Sees the verdicts of the intake too.
void count_failures(Transaction& tx, const Envelope& record, const TicketHistory& history) {
  if (!record.holds<Verdict>() || !history.ticket) return;
  const auto verdict = record.peek<Verdict>();
  const bool failed_on_host = verdict.outcome == Outcome::not_needed &&
                              Journal::contains(tx, verdict.manifest) &&
                              Journal::get(tx, verdict.manifest).peek<Manifest>().failure;
  if (failed_on_host || verdict.outcome == Outcome::invalid) {
    projects::note_failure(tx, history.ticket->record.unit,
                           verdict.reason.value_or("no reason given"));
  }
}

}  // namespace

Validator::Validator(Node& node) : node_(node) {
  node_.journal.observe(count_failures);
  thread_ = std::jthread(std::bind_front(&Validator::run, this));
}

void Validator::run(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    const auto seen = node_.journal.grew().mark();
    try {
      const auto next = node_.database.read_here([&](Transaction& tx) {
        return result_queue::oldest(tx, node_.name(), node_.clock.now(), 1);
      });
      if (!next.empty() && node_.knows_its_past()) {
        judge(next.front(), stop);
      } else {
        node_.journal.grew().wait(seen, kIdleCheck, stop);
      }
    } catch (const std::exception& failure) {
      spdlog::error("cannot validate results: {}", failure.what());
      os::pause_for(kIdleCheck, stop);
    }
  }
}

void Validator::judge(const Parcel& result, const std::stop_token& stop) {
  const Ticket& ticket = *result.ticket;
  const auto not_needed = [&](const std::string& reason) {
    node_.database.transact_here([&](Transaction& tx) {
      if (!waits_for_recovery(tx, result)) conclude(tx, result, Outcome::not_needed, reason);
    });
  };
  if (!steps_count(ticket.unit, result.manifest->steps)) {
    not_needed(why_released(*result.manifest));
    return;
  }

  const auto is_held_still = [&](Transaction& tx) {
    return returned_tickets::hold_trajectory(tx, ticket.unit);
  };
  if (node_.database.read_here(is_held_still)) {
    put_off(result);
    return;
  }
  const auto [run, head] = node_.database.read_here([&](Transaction& tx) {
    return std::pair(projects::run(tx, ticket.unit.project, ticket.unit.run),
                     trajectories::head_of(tx, ticket.unit));
  });
  const Hash& start = trajectories::start_of(ticket);
  if (!run || !head || !node_.blobs.has(start) || head->gen < ticket.unit.gen) {
    // Only a restored server gets here. The units before this one may be on their way back.
    const bool parent_may_arrive = (!head || head->gen < ticket.unit.gen) &&
                                   node_.clock.now() <= ticket.issued_at + ticket.deadline;
    parent_may_arrive ? put_off(result) : not_needed("the state that it started from is gone");
    return;
  }

  std::optional<std::string> fault;
  try {
    fault = find_fault(result, run->facts, stop);
  } catch (const std::exception& failure) {
    if (stop.stop_requested()) return;
    spdlog::error("ticket {}: cannot check its result yet: {}", ticket.id, failure.what());
    put_off(result);
    return;
  }
  node_.database.transact_here([&](Transaction& tx) {
    if (waits_for_recovery(tx, result)) return;
    if (fault) {
      conclude(tx, result, Outcome::invalid, fault);
    } else if (trajectories::advance(tx, ticket, result.manifest)) {
      conclude(tx, result, Outcome::used, std::nullopt);
    } else {
      conclude(tx, result, Outcome::not_needed, "another result had moved the trajectory on");
    }
  });
}

std::optional<std::string> Validator::find_fault(const Parcel& result, const RunFacts& run,
                                                 const std::stop_token& stop) const {
  const os::ScratchFolder scratch(node_.folder.scratch());
  CheckJob job{.unit = result.ticket->unit,
               .run = run,
               .steps = result.manifest->steps,
               .start_state = scratch.path() / "start"};
  node_.blobs.lend(trajectories::start_of(*result.ticket), job.start_state);
  for (const FileRef& file : result.manifest->files) {
    job.result[file.name] = scratch.path() / ("result-" + file.name);
    node_.blobs.lend(file.sha256, job.result[file.name]);
  }

  const Duration limit = kLeastTimeToCheck + (total_size(result.manifest->files) / kMiB * 1s);
  std::stop_source halt;
  const std::stop_callback pass_on(stop, [&] { halt.request_stop(); });
  const std::jthread watchdog([&](const std::stop_token& done) {
    os::pause_for(limit, done);
    halt.request_stop();
  });
  std::string fault;
  try {
    run_core(job, {.stop = halt.get_token()});
    return std::nullopt;
  } catch (const BadInput& bad) {
    fault = bad.what();
  } catch (const CoreDied& death) {
    if (!crashed(death.exit)) throw;
    fault = "its files crash the program that reads them";
  }
  // The volunteer is not to blame for what our disk has done since.
  for (const FileRef& file : result.manifest->files) {
    if (const auto damage = node_.blobs.find_damage(file)) throw Error("{}", *damage);
  }
  return fault;
}

bool Validator::waits_for_recovery(Transaction& tx, const Parcel& result) const {
  if (!returned_tickets::hold_trajectory(tx, result.ticket->unit)) return false;
  result_queue::put_off(tx, result.ticket->id, next_try(result, node_.clock.now()));
  return true;
}

void Validator::conclude(Transaction& tx, const Parcel& result, Outcome outcome,
                         std::optional<std::string> reason) {
  const TicketId& id = result.ticket->id;
  const Clerk clerk = node_.intake.clerk(node_.name());
  if (!result_queue::settle(tx, id, clerk.now)) return;
  const auto verdict =
      clerk.judge(id, result.manifest.hash(), Journal::history(tx, id), outcome, std::move(reason));
  node_.journal.append(tx, verdict.envelope());
  tx.after_commit([verdict, unit = result.ticket->unit.describe()] {
    spdlog::info("ticket {}: verdict on {}: {}{}", verdict->ticket, unit, name_of(verdict->outcome),
                 verdict->reason ? ", as " + *verdict->reason : "");
  });
}

void Validator::put_off(const Parcel& result) {
  node_.database.transact_here([&](Transaction& tx) {
    result_queue::put_off(tx, result.ticket->id, next_try(result, node_.clock.now()));
  });
}

}  // namespace foldpost
