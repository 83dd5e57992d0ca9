#include "work_server/validation/validator.hpp"

#include <spdlog/spdlog.h>

#include "common/records/points.hpp"
#include "common/server/intake/record_signer.hpp"
#include "common/server/intake/result_queue.hpp"
#include "common/server/journal/returned_tickets.hpp"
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

/// The longer a result has waited, the less often it is tried, so that thousands which wait for a
/// lost parent do not crowd the queue.
Time next_try(const Parcel& result, Time now) {
  const Duration waited = result.receipt ? now - (*result.receipt)->accepted_at : 0s;
  return now + std::clamp<Duration>(waited / 4, 10s, 1h);
}

std::string why_released(const Manifest& manifest) {
  return manifest.failure ? "it failed on the host: " + printable(*manifest.failure)
                          : "it was only released";
}

}  // namespace

Validator::Validator(const Parts& parts)
    : parts_(parts),
      checker_(parts.folder, parts.blobs),
      thread_(std::bind_front(&Validator::run, this)) {}

void Validator::run(const std::stop_token& stop) {
  // What is read may not all be judged, so a round is at most twice the last.
  for (std::int64_t round = 1; !stop.stop_requested();) {
    const auto seen = parts_.journal.grew().mark();
    try {
      std::vector<CheckContext> contexts;
      const auto next = parts_.database.read_blocking([&](Transaction& tx) {
        auto results =
            result_queue::oldest(tx, parts_.self.name, parts_.clock.now(), std::exchange(round, 1));
        contexts = read_check_contexts(tx, results);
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

Validator::Finding Validator::judge(const Parcel& result, const CheckContext& context,
                                    const std::stop_token& stop) {
  const Ticket& ticket = *result.ticket;
  const auto not_needed = [&](const std::string& reason) {
    return Finding{.result = result, .record = [this, result, reason](Transaction& tx) {
                     if (!waits_for_recovery(tx, result))
                       conclude(tx, result, Outcome::not_needed, reason);
                   }};
  };
  if (!steps_count(ticket.unit, result.manifest->steps))
    return not_needed(why_released(*result.manifest));

  const auto& [is_held_still, run, next_gen, checks_off, passed] = context;
  if (is_held_still) return put_off(result);
  const bool has_start = parts_.blobs.has(trajectories::start_of(ticket));
  if (!run || next_gen < ticket.unit.gen || !has_start) {
    // Only a restored server gets here. The units before this one may be on their way back.
    const bool parent_may_arrive =
        next_gen < ticket.unit.gen && parts_.clock.now() <= ticket.issued_at + ticket.deadline;
    return parent_may_arrive ? put_off(result)
                             : not_needed("the state that it started from is gone");
  }

  const auto system_of = [](const auto& inputs) {
    return require_file(inputs, file_name::kSystem).sha256;
  };
  if (system_of(run->inputs) != system_of(ticket.inputs)) {
    return not_needed("its run was lost with the server's disk, and another has its number");
  }
  std::vector<Check> skip = checks_off;
  if (!sampling::is_due(ticket, passed, sampling_secret_)) skip.push_back(Check::energy);
  try {
    const auto checked = checker_.examine(result, run->facts, skip, stop);
    return {.result = result,
            .record = [this, result, checked,
                       skip](Transaction& tx) { conclude_checked(tx, result, checked, skip); },
            .can_wait = checked.has_value()};
  } catch (const std::exception& failure) {
    return stop.stop_requested() ? put_off(result) : check_later(result, failure);
  }
}

bool Validator::needs_energy_check(Transaction& tx, const Ticket& ticket) const {
  return sampling::is_due(ticket, sampling::count_passed(tx, ticket), sampling_secret_) &&
         !std::ranges::contains(projects::find_settings(tx, ticket.unit.project)
                                    .value_or(ProjectSettings())
                                    .skip_checks,
                                Check::energy);
}

void Validator::conclude_checked(Transaction& tx, const Parcel& result,
                                 const std::expected<Checked, std::string>& checked,
                                 const std::vector<Check>& skip) {
  const Ticket& ticket = *result.ticket;
  if (waits_for_recovery(tx, result)) return;
  if (!checked) {
    conclude(tx, result, Outcome::invalid, checked.error());
    return;
  }
  // An invalid result of its device may have come since, and then it is checked again in full.
  const bool energy_checked = !std::ranges::contains(skip, Check::energy);
  if (!energy_checked && needs_energy_check(tx, ticket)) return;
  const std::int64_t end_step = ticket.unit.first_step + result.manifest->steps;
  if (!std::ranges::contains(skip, Check::copy) && is_copy(tx, ticket.unit, end_step, *checked)) {
    conclude(tx, result, Outcome::invalid, "it is a copy of another unit's result");
    return;
  }
  if (energy_checked) sampling::note_passed(tx, ticket);
  if (trajectories::advance(tx, ticket, result.manifest, parts_.clock.now(), energy_checked)) {
    conclude(tx, result, Outcome::used, std::nullopt);
  } else {
    conclude(tx, result, Outcome::not_needed, "another result had moved the trajectory on");
  }
}

bool Validator::waits_for_recovery(Transaction& tx, const Parcel& result) const {
  if (!returned_tickets::hold_trajectory(tx, result.ticket->unit)) return false;
  result_queue::put_off(tx, result.ticket->id, next_try(result, parts_.clock.now()));
  return true;
}

void Validator::conclude(Transaction& tx, const Parcel& result, Outcome outcome,
                         std::optional<std::string> reason) {
  const TicketId& id = result.ticket->id;
  const RecordSigner signer =
      RecordSigner::of(parts_.self, parts_.peers.time_for(parts_.self.name));
  if (!result_queue::settle(tx, id, signer.now)) return;
  const auto verdict = signer.judge(id, result.manifest.hash(), parts_.journal.history(tx, id),
                                    outcome, std::move(reason));
  parts_.journal.append(tx, verdict.envelope());
  tx.after_commit([verdict, unit = result.ticket->unit.describe()] {
    spdlog::info("ticket {}: verdict on {}: {}{}", verdict->ticket, unit, name_of(verdict->outcome),
                 verdict->reason ? ", as " + *verdict->reason : "");
  });
}

Validator::Finding Validator::put_off(const Parcel& result) const {
  return {.result = result,
          .record = [id = result.ticket->id, until = next_try(result, parts_.clock.now())](
                        Transaction& tx) { result_queue::put_off(tx, id, until); }};
}

Validator::Finding Validator::check_later(const Parcel& result,
                                          const std::exception& failure) const {
  spdlog::error("ticket {}: cannot check its result yet: {}", result.ticket->id, failure.what());
  return put_off(result);
}

}  // namespace foldpost
