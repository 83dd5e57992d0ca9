#include "work_server/validation/result_judge.hpp"

#include <spdlog/spdlog.h>

#include "common/records/points.hpp"
#include "common/server/intake/record_signer.hpp"
#include "common/server/intake/result_queue.hpp"
#include "common/server/store/file_owners.hpp"
#include "work_server/issuing/blame.hpp"
#include "work_server/issuing/sampling.hpp"
#include "work_server/projects/projects.hpp"
#include "work_server/projects/trajectories.hpp"
#include "work_server/validation/copies.hpp"

namespace foldpost {
namespace {

constexpr auto kStartIsGone = "the state that it started from is gone";
constexpr auto kIsReplay = "it checks another donor's result";

Duration time_waited(const Parcel& result, Time now) {
  return result.receipt ? std::max<Duration>(now - (*result.receipt)->accepted_at, 0s) : 0s;
}

/// The longer a result has waited, the less often it is tried, so that thousands which wait for a
/// lost parent do not crowd the queue.
Time next_try(const Parcel& result, Time now) {
  return now + std::clamp<Duration>(time_waited(result, now) / 4, 10s, 1h);
}

}  // namespace

ResultJudge::Finding ResultJudge::judge_released(const Parcel& result) const try {
  const auto& failure = result.manifest->failure;
  if (!failure) return verdict_on(result, Outcome::not_needed, "it was only released");
  return verdict_on(result, Outcome::not_needed,
                    parts_.healer.inspect(result.ticket->inputs)
                        ? blame::kInputsWereDamaged
                        : "it failed on the host: " + printable(*failure));
} catch (const StoreUnavailable& failure) {
  return check_later(result, failure.what());
}

std::variant<ResultJudge::Finding, CheckOrder> ResultJudge::prepare(
    const Parcel& result, const CheckContext& context) const {
  const Ticket& ticket = *result.ticket;
  if (!steps_count(ticket.unit, result.manifest->steps)) return judge_released(result);

  const auto& [is_held_still, is_removed, run, next_gen, checks_off, passed, is_state_only,
               earlier_potential] = context;
  if (is_removed) return verdict_on(result, Outcome::not_needed, "its project has been removed");
  // Other replays are its check. It starts from a state that the audited host may have made up.
  if (ticket.unit.replay && ticket.unit.replay->kind)
    return verdict_on(result, Outcome::not_needed, kIsReplay);
  if (is_held_still) return put_off(result);
  if (!run || (next_gen < ticket.unit.gen && !ticket.unit.replay)) {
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
    return order_check(result, *run, context);
  } catch (const StoreUnavailable& failure) {
    return check_later(result, failure.what());
  } catch (const std::exception& failure) {
    return look_into(result, failure.what());
  }
}

ResultJudge::Finding ResultJudge::look_into(const Parcel& result,
                                            const std::string& trouble) const {
  try {
    parts_.healer.inspect(result.ticket->inputs);
    parts_.healer.inspect(result.files());
  } catch (const StoreUnavailable& failure) {
    return check_later(result, failure.what());
  }
  return check_later(result, trouble);
}

std::variant<ResultJudge::Finding, CheckOrder> ResultJudge::order_check(
    const Parcel& result, const RunSpec& run, const CheckContext& context) const {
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
  const auto& inputs = has_start ? ticket.inputs : run.inputs;
  return CheckOrder{.lease = random_id<RequestId>(),
                    .job = {.unit = ticket.unit,
                            .run = run.facts,
                            .steps = result.manifest->steps,
                            .energies = result.manifest->energies.value_or(Energies()),
                            .system = require_file(inputs, file_name::kSystem).sha256,
                            .skip = std::move(skip),
                            .earlier_potential = context.earlier_potential},
                    .inputs = inputs,
                    .result = result.files(),
                    .waited = time_waited(result, parts_.clock.now())};
}

ResultJudge::Finding ResultJudge::conclude(const Parcel& result, const CheckOrder& order,
                                           const CheckAnswer& answer) const {
  if (answer.invalid) return verdict_on(result, Outcome::invalid, *answer.invalid);
  if (!answer.passed)
    return look_into(result, answer.trouble.value_or("its checker gave no answer"));
  try {
    const auto chain = result.is_state_only
                           ? std::nullopt
                           : read_chain(parts_.blobs, *result.ticket, *result.manifest);
    return {.result = result,
            .record = [this, result, checked = *answer.passed, skip = order.job.skip, chain](
                          Transaction& tx) { conclude_passed(tx, result, checked, skip, chain); }};
  } catch (const BadInput& fault) {
    return verdict_on(result, Outcome::invalid, fault.what());
  } catch (const Error& trouble) {
    return look_into(result, trouble.what());
  }
}

bool ResultJudge::needs_energy_check(Transaction& tx, const Ticket& ticket) const {
  return sampling::is_due(ticket, sampling::count_passed(tx, ticket), sampling_secret_) &&
         !std::ranges::contains(projects::find_settings(tx, ticket.unit.project)
                                    .value_or(ProjectSettings())
                                    .skip_checks,
                                Check::energy);
}

void ResultJudge::conclude_passed(Transaction& tx, const Parcel& result, const Checked& checked,
                                  const std::vector<Check>& skip,
                                  const std::optional<Chain>& chain) const {
  const Ticket& ticket = *result.ticket;
  // An invalid result of its device may have come since, and then it is checked again in full.
  const bool energy_checked = !std::ranges::contains(skip, Check::energy);
  if (!energy_checked && needs_energy_check(tx, ticket)) return;
  if (!settle(tx, result)) return;
  const std::int64_t end_step = ticket.unit.first_step + result.manifest->steps;
  if (!std::ranges::contains(skip, Check::copy) &&
      ((result.is_state_only && is_copy_of_used(tx, result, checked)) ||
       is_copy(tx, ticket, end_step, checked))) {
    sign_verdict(tx, result, Outcome::invalid, "it is a copy of another unit's result");
    return;
  }
  if (energy_checked) sampling::note_passed(tx, ticket);
  if (ticket.unit.replay) {
    if (checked.spread) audit_tables::note_spread(tx, ticket.id, *checked.spread);
    sign_verdict(tx, result, Outcome::not_needed, kIsReplay);
    return;
  }
  const FirstLook look = look_for_audit(tx, result, checked, chain);
  if (!result.is_state_only &&
      trajectories::advance(tx, ticket, result.manifest, parts_.clock.now(), energy_checked)) {
    sign_verdict(tx, result, Outcome::used, std::nullopt, look);
  } else {
    sign_verdict(tx, result, Outcome::not_needed, "another result had moved the trajectory on",
                 look);
  }
}

FirstLook ResultJudge::look_for_audit(Transaction& tx, const Parcel& result, const Checked& checked,
                                      const std::optional<Chain>& chain) const {
  const Ticket& ticket = *result.ticket;
  if (result.is_state_only ||
      ((chain || checked.spread) && !file_owners::is_owned(tx, trajectories::start_of(ticket))))
    return {};
  // A forger could otherwise buy turns with a hundredth of a unit each.
  if (sampling::lot_of(ticket, sampling_secret_ + "turn") *
          static_cast<double>(ticket.credit.full_steps) <
      static_cast<double>(result.manifest->steps))
    tx.after_commit([&turns = parts_.turns, signed_ticket = result.ticket] {
      turns.give(signed_ticket->host, signed_ticket->device);
    });
  const auto entry = foldpost::settle(parts_.journal.history(tx, ticket.id));
  return consider_audit(tx,
                        PassedResult(ticket, *result.manifest, chain, checked.spread,
                                     entry.value_or(LedgerEntry()).at - ticket.issued_at),
                        parts_.clock.now());
}

bool ResultJudge::settle(Transaction& tx, const Parcel& result) const {
  const Time now = parts_.peers.time_for(parts_.self.name);
  if (result_queue::settle_unless_recovering(tx, *result.ticket, now)) return true;
  result_queue::put_off(tx, result.ticket->id, next_try(result, parts_.clock.now()));
  return false;
}

void ResultJudge::sign_verdict(Transaction& tx, const Parcel& result, Outcome outcome,
                               std::optional<std::string> reason, const FirstLook& look) const {
  const TicketId& id = result.ticket->id;
  const RecordSigner signer =
      RecordSigner::of(parts_.self, parts_.peers.time_for(parts_.self.name));
  const auto verdict = signer.judge({.ticket = id,
                                     .manifest = result.manifest.hash(),
                                     .outcome = outcome,
                                     .reason = std::move(reason),
                                     .verified = look.verified,
                                     .wanted_state = look.wanted_state},
                                    parts_.journal.history(tx, id));
  parts_.journal.append(tx, verdict.envelope());
  tx.after_commit([verdict, unit = result.ticket->unit.describe()] {
    spdlog::info("ticket {}: verdict on {}: {}{}", verdict->ticket, unit, name_of(verdict->outcome),
                 verdict->reason ? ", as " + *verdict->reason : "");
  });
}

ResultJudge::Finding ResultJudge::verdict_on(const Parcel& result, Outcome outcome,
                                             const std::string& reason) const {
  return {.result = result, .record = [=, this](Transaction& tx) {
            if (settle(tx, result)) sign_verdict(tx, result, outcome, reason);
          }};
}

ResultJudge::Finding ResultJudge::put_off(const Parcel& result) const {
  return {.result = result,
          .record = [id = result.ticket->id, until = next_try(result, parts_.clock.now())](
                        Transaction& tx) { result_queue::put_off(tx, id, until); }};
}

ResultJudge::Finding ResultJudge::check_later(const Parcel& result, const std::string& why) const {
  const TicketId& id = result.ticket->id;
  const auto until = next_try(result, parts_.clock.now());
  spdlog::error("ticket {}: cannot check its result yet: {}", id, why);
  return {.result = result,
          .record = [id, until,
                     reason = fmt::format("ticket {}: {}", id, printable(why))](Transaction& tx) {
            result_queue::put_off(tx, id, until);
            result_queue::note_check_failure(tx, id, reason);
          }};
}

}  // namespace foldpost
