#include "work_server/validation/validator.hpp"

#include <spdlog/spdlog.h>

#include <boost/scope/defer.hpp>

#include "common/crypto/random.hpp"
#include "common/records/points.hpp"
#include "common/server/intake/record_signer.hpp"
#include "common/server/intake/result_queue.hpp"
#include "common/server/journal/returned_tickets.hpp"
#include "common/server/store/file_owners.hpp"
#include "work_server/issuing/blame.hpp"
#include "work_server/issuing/sampling.hpp"
#include "work_server/projects/projects.hpp"
#include "work_server/projects/trajectories.hpp"
#include "work_server/validation/copies.hpp"

namespace foldpost {
namespace {

constexpr Duration kIdleCheck = 1s;
/// Verdicts are committed together, or a busy server's other writers would leave them few turns.
constexpr std::int64_t kMostInRound = 32;
constexpr Duration kLongestRound = 100ms;
constexpr auto kStartIsGone = "the state that it started from is gone";
/// A validator that is rarely needed gives its core's memory back.
constexpr Duration kKeepSpareCoreFor = 10min;

Duration time_waited(const Parcel& result, Time now) {
  return result.receipt ? std::max<Duration>(now - (*result.receipt)->accepted_at, 0s) : 0s;
}

/// The longer a result has waited, the less often it is tried, so that thousands which wait for a
/// lost parent do not crowd the queue.
Time next_try(const Parcel& result, Time now) {
  return now + std::clamp<Duration>(time_waited(result, now) / 4, 10s, 1h);
}

}  // namespace

Validators::Validators(const Validator::Parts& parts) : running_(parts.clock) {
  const std::string sampling_secret = random_bytes(Hash::kSize);
  for (std::size_t number = 0; number < RunningChecks::kValidators; ++number)
    validators_.emplace_back(parts, running_, number, sampling_secret);
}

Validator::Validator(const Parts& parts, RunningChecks& running, std::size_t number,
                     std::string sampling_secret)
    : parts_(parts),
      running_(running),
      number_(number),
      sampling_secret_(std::move(sampling_secret)),
      checker_(parts.folder, parts.blobs),
      thread_(std::bind_front(&Validator::run, this)) {}

void Validator::run(const std::stop_token& stop) {
  Instant needed_at = parts_.clock.steady();
  // What is read may not all be judged, so a round is at most twice the last.
  for (std::int64_t round = 1; !stop.stop_requested();) {
    if (!running_.is_needed(number_)) {
      if (parts_.clock.steady() - needed_at > kKeepSpareCoreFor) checker_.end_core();
      os::pause_for(kIdleCheck, stop);
      continue;
    }
    needed_at = parts_.clock.steady();
    const auto seen = parts_.journal.grew().mark();
    try {
      std::vector<CheckContext> contexts;
      const auto next = parts_.database.read_blocking([&](Transaction& tx) {
        auto results = result_queue::oldest(tx, parts_.self.name, parts_.clock.now(),
                                            std::exchange(round, 1), running_.projects());
        contexts = read_check_contexts(tx, results);
        for (auto&& [result, context] : std::views::zip(results, contexts))
          result.is_state_only = context.is_state_only;
        return results;
      });
      if (!next.empty() && parts_.peers.agree_that_we_lack_nothing()) {
        round = std::clamp<std::int64_t>(2 * judge_round(next, contexts, stop), 1, kMostInRound);
      } else {
        parts_.journal.grew().wait(seen, kIdleCheck, stop);
      }
    } catch (const std::exception& failure) {
      spdlog::error("cannot validate results: {}", failure.what());
      os::pause_for(kIdleCheck, stop);
    }
  }
}

std::int64_t Validator::judge_round(const std::vector<Parcel>& results,
                                    const std::vector<CheckContext>& contexts,
                                    const std::stop_token& stop) {
  std::vector<Finding> findings;
  const Instant began = parts_.clock.steady();
  for (const auto& [result, context] : std::views::zip(results, contexts)) {
    const Unit& unit = result.ticket->unit;
    const auto is_of_its_trajectory = [&](const Finding& earlier) {
      const Unit& other = earlier.result.ticket->unit;
      return std::tie(other.project, other.run, other.clone) ==
             std::tie(unit.project, unit.run, unit.clone);
    };
    if (std::ranges::any_of(findings, is_of_its_trajectory)) break;
    running_.begin(number_, unit.project);
    const boost::scope::defer_guard end_check([&] { running_.end(number_); });
    Finding finding = judge(result, context, stop);
    if (stop.stop_requested()) break;
    findings.push_back(std::move(finding));
    if (!findings.back().can_wait || parts_.clock.steady() - began > kLongestRound) break;
  }
  commit(findings);
  return std::ssize(findings);
}

void Validator::commit(std::span<const Finding> findings) {
  try {
    parts_.database.transact_blocking([&](Transaction& tx) {
      parts_.journal.read_ahead(tx, findings | std::views::transform([](const Finding& each) {
                                      return each.result.ticket->id;
                                    }) | std::ranges::to<std::vector>());
      for (const Finding& finding : findings) finding.record(tx);
    });
  } catch (const DatabaseError&) {
    throw;
  } catch (const std::exception& failure) {
    if (findings.size() == 1) {
      parts_.database.transact_blocking(check_later(findings.front().result, failure).record);
      return;
    }
    for (const Finding& finding : findings) commit({&finding, 1});
  }
}

Validator::Finding Validator::judge_released(const Parcel& result) const try {
  const auto& failure = result.manifest->failure;
  if (!failure) return verdict_on(result, Outcome::not_needed, "it was only released");
  return verdict_on(result, Outcome::not_needed,
                    parts_.healer.inspect(result.ticket->inputs)
                        ? blame::kInputsWereDamaged
                        : "it failed on the host: " + printable(*failure));
} catch (const StoreUnavailable& failure) {
  return check_later(result, failure);
}

Validator::Finding Validator::judge(const Parcel& result, const CheckContext& context,
                                    const std::stop_token& stop) {
  const Ticket& ticket = *result.ticket;
  if (!steps_count(ticket.unit, result.manifest->steps)) return judge_released(result);

  const auto& [is_held_still, is_removed, run, next_gen, checks_off, passed, is_state_only] =
      context;
  if (is_removed) return verdict_on(result, Outcome::not_needed, "its project has been removed");
  if (is_held_still) return put_off(result);
  if (!run || next_gen < ticket.unit.gen) {
    // Only a restored server gets here. The units before this one may be on their way back.
    const bool parent_may_arrive =
        next_gen < ticket.unit.gen && parts_.clock.now() <= ticket.issued_at + ticket.deadline;
    return parent_may_arrive ? put_off(result)
                             : verdict_on(result, Outcome::not_needed, kStartIsGone);
  }
  const auto system_of = [](const auto& inputs) {
    return require_file(inputs, file_name::kSystem).sha256;
  };
  if (system_of(run->inputs) != system_of(ticket.inputs)) {
    return verdict_on(result, Outcome::not_needed,
                      "its run was lost with the server's disk, and another has its number");
  }

  try {
    return check(result, *run, context, stop);
  } catch (const StoreUnavailable& failure) {
    return stop.stop_requested() ? put_off(result) : check_later(result, failure);
  } catch (const std::exception& failure) {
    if (stop.stop_requested()) return put_off(result);
    parts_.healer.inspect(ticket.inputs);
    parts_.healer.inspect(result.files());
    return check_later(result, failure);
  }
}

Validator::Finding Validator::check(const Parcel& result, const RunSpec& run,
                                    const CheckContext& context, const std::stop_token& stop) {
  const Ticket& ticket = *result.ticket;
  const bool has_start = parts_.blobs.has(trajectories::start_of(ticket));
  const auto needs_start = [&](Transaction& tx) {
    return file_owners::is_owned(tx, trajectories::start_of(ticket));
  };
  if (!has_start && parts_.database.query_blocking(needs_start))
    throw Error("its starting state, {}, is missing", trajectories::start_of(ticket));
  // A late result is paid, so it is checked even if its start has been archived. Any other that has
  // none may be of a run that a restored server has lost, and would fail this run's checks.
  const auto is_late = [&](Transaction& tx) { return trajectories::has_passed(tx, ticket); };
  if (!has_start && !parts_.database.read_blocking(is_late))
    return verdict_on(result, Outcome::not_needed, kStartIsGone);
  std::vector<Check> skip = context.checks_off;
  if (has_start && !sampling::is_due(ticket, context.passed, sampling_secret_))
    skip.push_back(Check::energy);
  const auto checked = checker_.examine({.result = result,
                                         .inputs = has_start ? ticket.inputs : run.inputs,
                                         .run = run.facts,
                                         .skip = skip,
                                         .waited = time_waited(result, parts_.clock.now())},
                                        stop);
  if (!checked) return verdict_on(result, Outcome::invalid, checked.error());
  return {.result = result,
          .record = [=, this](Transaction& tx) { conclude_passed(tx, result, *checked, skip); },
          .can_wait = true};
}

bool Validator::needs_energy_check(Transaction& tx, const Ticket& ticket) const {
  return sampling::is_due(ticket, sampling::count_passed(tx, ticket), sampling_secret_) &&
         !std::ranges::contains(projects::find_settings(tx, ticket.unit.project)
                                    .value_or(ProjectSettings())
                                    .skip_checks,
                                Check::energy);
}

void Validator::conclude_passed(Transaction& tx, const Parcel& result, const Checked& checked,
                                const std::vector<Check>& skip) const {
  const Ticket& ticket = *result.ticket;
  // An invalid result of its device may have come since, and then it is checked again in full.
  const bool energy_checked = !std::ranges::contains(skip, Check::energy);
  if (!energy_checked && needs_energy_check(tx, ticket)) return;
  if (!settle(tx, result)) return;
  const std::int64_t end_step = ticket.unit.first_step + result.manifest->steps;
  if (!std::ranges::contains(skip, Check::copy) &&
      ((result.is_state_only && is_copy_of_used(tx, result, checked)) ||
       is_copy(tx, ticket.unit, end_step, checked))) {
    sign_verdict(tx, result, Outcome::invalid, "it is a copy of another unit's result");
    return;
  }
  if (energy_checked) sampling::note_passed(tx, ticket);
  if (!result.is_state_only &&
      trajectories::advance(tx, ticket, result.manifest, parts_.clock.now(), energy_checked)) {
    sign_verdict(tx, result, Outcome::used, std::nullopt);
  } else {
    sign_verdict(tx, result, Outcome::not_needed, "another result had moved the trajectory on");
  }
}

bool Validator::settle(Transaction& tx, const Parcel& result) const {
  const TicketId& id = result.ticket->id;
  if (!returned_tickets::hold_trajectory(tx, result.ticket->unit))
    return result_queue::settle(tx, id, parts_.peers.time_for(parts_.self.name));
  result_queue::put_off(tx, id, next_try(result, parts_.clock.now()));
  return false;
}

void Validator::sign_verdict(Transaction& tx, const Parcel& result, Outcome outcome,
                             std::optional<std::string> reason) const {
  const TicketId& id = result.ticket->id;
  const RecordSigner signer =
      RecordSigner::of(parts_.self, parts_.peers.time_for(parts_.self.name));
  const auto verdict = signer.judge(id, result.manifest.hash(), parts_.journal.history(tx, id),
                                    outcome, std::move(reason));
  parts_.journal.append(tx, verdict.envelope());
  tx.after_commit([verdict, unit = result.ticket->unit.describe()] {
    spdlog::info("ticket {}: verdict on {}: {}{}", verdict->ticket, unit, name_of(verdict->outcome),
                 verdict->reason ? ", as " + *verdict->reason : "");
  });
}

Validator::Finding Validator::verdict_on(const Parcel& result, Outcome outcome,
                                         const std::string& reason) const {
  return {.result = result, .record = [=, this](Transaction& tx) {
            if (settle(tx, result)) sign_verdict(tx, result, outcome, reason);
          }};
}

Validator::Finding Validator::put_off(const Parcel& result) const {
  return {.result = result,
          .record = [id = result.ticket->id, until = next_try(result, parts_.clock.now())](
                        Transaction& tx) { result_queue::put_off(tx, id, until); }};
}

Validator::Finding Validator::check_later(const Parcel& result,
                                          const std::exception& failure) const {
  const TicketId& id = result.ticket->id;
  const auto until = next_try(result, parts_.clock.now());
  spdlog::error("ticket {}: cannot check its result yet: {}", id, failure.what());
  return {
      .result = result,
      .record = [id, until, reason = fmt::format("ticket {}: {}", id, printable(failure.what()))](
                    Transaction& tx) {
        result_queue::put_off(tx, id, until);
        result_queue::note_check_failure(tx, id, reason);
      }};
}

}  // namespace foldpost
