#include "work_server/auditing/audit_judge.hpp"

#include <spdlog/spdlog.h>

#include "common/server/intake/record_signer.hpp"
#include "common/server/intake/result_queue.hpp"
#include "common/server/store/file_owners.hpp"
#include "common/server/store/removed_projects.hpp"
#include "work_server/auditing/answers.hpp"
#include "work_server/auditing/opening.hpp"
#include "work_server/auditing/track_records.hpp"
#include "work_server/projects/trajectories.hpp"

namespace foldpost {
namespace {

using audit_rules::Finding;
using audit_tables::ReplayRow;
using audit_tables::ReplayState;

constexpr Duration kLookEvery = 1s;
constexpr Duration kRetryAfterTrouble = 10min;
constexpr Duration kForgetEvery = 6h;

struct JudgedResult {
  Ticket ticket;
  Manifest manifest;
};

/// Empty if it is invalid, or has been sealed.
std::optional<JudgedResult> find_judged(Transaction& tx, const TicketId& id) {
  const TicketHistory history = journal_table::history(tx, id);
  const auto* verdict = history.verdict();
  if (!history.ticket || verdict == nullptr || verdict->record.outcome == Outcome::invalid)
    return std::nullopt;
  return JudgedResult(history.ticket->record,
                      journal_table::get(tx, verdict->record.manifest).peek<Manifest>());
}

}  // namespace

struct AuditJudge::Case {
  audit_tables::Audit audit;
  /// Empty if there is nothing left to audit.
  std::optional<JudgedResult> result;
  std::vector<ReplayRow> replays;
  /// Those of them that have answered, with the spreads of reruns.
  std::vector<std::pair<JudgedResult, std::optional<double>>> answers;

  [[nodiscard]] std::int64_t count(ReplayState state) const {
    return std::ranges::count(replays, state, &ReplayRow::state);
  }
};

void AuditJudge::run(const std::stop_token& stop) {
  for (Instant next_forgetting; !stop.stop_requested();) {
    try {
      if (parts_.peers.agree_that_we_lack_nothing() && do_what_is_due()) continue;
      if (parts_.clock.steady() >= next_forgetting) {
        next_forgetting = parts_.clock.steady() + kForgetEvery;
        forget_old_records(stop);
      }
    } catch (const std::exception& failure) {
      spdlog::error("cannot audit results: {}", failure.what());
    }
    os::pause_for(kLookEvery, stop);
  }
}

bool AuditJudge::do_what_is_due() const {
  std::vector<TicketId> due;
  std::vector<audit_tables::Reviewable> to_review;
  parts_.database.query_blocking([&](Transaction& tx) {
    due = audit_tables::due(tx, parts_.clock.now());
    to_review = audit_tables::next_to_review(tx);
  });
  for (const TicketId& id : due) {
    try {
      judge(id);
    } catch (const std::exception& failure) {
      spdlog::error("ticket {}: cannot judge its audit yet: {}", id, failure.what());
      parts_.database.transact_blocking([&](Transaction& tx) {
        audit_tables::put_off(tx, id, parts_.clock.now() + kRetryAfterTrouble);
      });
    }
  }
  for (const auto& result : to_review) review(result);
  return !due.empty() || !to_review.empty();
}

void AuditJudge::judge(const TicketId& id) const {
  const auto found = parts_.database.read_blocking([&](Transaction& tx) {
    return audit_tables::find(tx, id).transform([&](audit_tables::Audit audit) {
      Case its{.audit = std::move(audit),
               .result = find_judged(tx, id),
               .replays = audit_tables::replays_of(tx, id)};
      if (its.result && removed_projects::has(tx, its.result->ticket.unit.project))
        its.result.reset();
      for (const ReplayRow& row : its.replays) {
        if (row.state != ReplayState::answered || !(its.audit.plan.kind || row.spread)) continue;
        if (auto replay = find_judged(tx, row.ticket))
          its.answers.emplace_back(*std::move(replay), row.spread);
      }
      return its;
    });
  });
  if (!found) return;
  audit_rules::Ruling ruling;
  try {
    ruling = compare(*found);
  } catch (const Error&) {
    if (parts_.clock.now() < found->audit.expires_at) throw;
  }
  const bool is_over = parts_.database.transact_blocking([&](Transaction& tx) {
    const auto audit = audit_tables::find(tx, id);
    if (!audit || audit->plan.start != found->audit.plan.start ||
        audit_tables::replays_of(tx, id) != found->replays || !conclude(tx, *found, ruling))
      return false;
    audit_tables::close(tx, found->audit);
    return true;
  });
  if (is_over) file_owners::remove_unowned(parts_.database, parts_.blobs, found->audit.files);
}

audit_rules::Ruling AuditJudge::compare(const Case& found) const {
  const audit_rules::AuditPlan& plan = found.audit.plan;
  if (!found.result) return {};
  std::vector<audit_rules::Answer> answers;
  answers.reserve(found.answers.size());
  for (const auto& [replay, spread] : found.answers) {
    answers.push_back(plan.kind ? answer_of_replay(parts_.blobs, replay.manifest)
                                : audit_rules::Answer{.spread = spread});
  }
  const audit_rules::Answer host = plan.kind && !answers.empty()
                                       ? answer_of_host(parts_.blobs, found.result->manifest, plan)
                                       : audit_rules::Answer{.spread = plan.spread};
  return audit_rules::rule_on(
      host, answers,
      std::ssize(found.replays) - found.count(ReplayState::out) - std::ssize(answers),
      found.result->ticket.unit.precision);
}

bool AuditJudge::conclude(Transaction& tx, const Case& found,
                          const audit_rules::Ruling& ruling) const {
  if (!found.result) return true;
  const Ticket& ticket = found.result->ticket;
  const audit_rules::AuditPlan& plan = found.audit.plan;
  const Time now = parts_.clock.now();
  if (ruling.finding == Finding::needs_replay) {
    // Its deadline has passed, or the audit would not be due.
    for (const ReplayRow& row : found.replays) {
      if (row.state != ReplayState::out) continue;
      if (!parts_.journal.history(tx, row.ticket).receipts.empty() &&
          now < found.audit.expires_at) {
        audit_tables::put_off(tx, ticket.id, now + kRetryAfterTrouble);
        return false;
      }
      audit_tables::end_replay(tx, row.ticket, std::nullopt);
    }
    // The host may have sent a state that no device can run.
    if (plan.start == audit_rules::StartState::held && found.count(ReplayState::failed) > 0 &&
        plan.can_start_at_unit())
      audit_tables::start_from_unit(tx, found.audit);
    Random random = fresh_random();
    audit_tables::want_replay(tx, ticket.id, now + audit_rules::wait_before_replay(random));
    return now >= found.audit.expires_at;
  }
  if (plan.kind && found.answers.size() > (ruling.finding == Finding::undecided ? 2 : 0))
    track_records::note_repeating(tx, *plan.kind, ticket.unit.project,
                                  ruling.finding != Finding::undecided);
  for (const std::size_t place : ruling.outvoted)
    reject(tx, found.answers.at(place).first.ticket, "two other devices agreed on another outcome");
  if (ruling.finding == Finding::withdrawn) withdraw(tx, found);
  if (ruling.finding != Finding::passed) return true;
  audit_rules::Trust trust = track_records::trust_of(tx, ticket.donor);
  trust.passed += plan.passes;
  track_records::save(tx, ticket.donor, trust);
  if (plan.proof() == Verified::whole) audit_tables::remove_reviewable(tx, ticket.id);
  if (trajectories::has_used(tx, ticket.id)) revise(tx, ticket.id, {.verified = plan.proof()});
  return true;
}

void AuditJudge::withdraw(Transaction& tx, const Case& found) const {
  if (!found.result) return;
  const Ticket& ticket = found.result->ticket;
  const auto later = trajectories::tickets_after(tx, ticket);
  reject(tx, ticket,
         found.audit.plan.kind
             ? "it was withdrawn, as two other devices replayed it and agreed on another outcome"
             : "it was withdrawn, as its water moved further for two other devices that ran it");
  for (const TicketId& id : later) {
    revise(tx, id,
           {.outcome = Outcome::not_needed,
            .reason = "it went on from another donor's result that was then withdrawn"});
  }
}

void AuditJudge::reject(Transaction& tx, const Ticket& ticket, const std::string& reason) const {
  revise(tx, ticket.id, {.outcome = Outcome::invalid, .reason = reason});
  audit_tables::remove_reviewable(tx, ticket.id);
  track_records::note_error(tx, ticket, parts_.clock.now());
}

void AuditJudge::revise(Transaction& tx, const TicketId& id, Verdict verdict) const {
  const auto signer = RecordSigner::of(parts_.self, parts_.peers.time_for(parts_.self.name));
  const TicketHistory history = parts_.journal.history(tx, id);
  if (!history.ticket) return;
  verdict.ticket = id;
  verdict.manifest = history.judged_manifest().value_or(Hash());
  parts_.journal.append(tx, signer.judge(verdict, history).envelope());
  if (verdict.outcome != Outcome::used) result_queue::settle_again(tx, id, signer.now);
  tx.after_commit([label = history.ticket->record.label(), verdict] {
    spdlog::log(verdict.outcome == Outcome::invalid ? spdlog::level::warn : spdlog::level::info,
                "{}: after an audit it is {}: {}", label, name_of(verdict.outcome),
                verdict.reason.value_or(fmt::format(
                    "verified by {}", name_of(verdict.verified.value_or(Verified::checks)))));
  });
}

void AuditJudge::review(const audit_tables::Reviewable& result) const {
  const auto judged = parts_.database.read_blocking(
      [&](Transaction& tx) { return find_judged(tx, result.ticket); });
  const auto files =
      judged ? files_to_audit(judged->ticket, judged->manifest) : std::vector<FileRef>();
  const BlobStore::Mark mark = parts_.blobs.mark();
  const bool is_whole = judged && std::ranges::none_of(files, [&](const FileRef& file) {
                          return parts_.blobs.find_damage(file).has_value();
                        });
  const auto chain = judged && is_whole ? read_chain(parts_.blobs, judged->ticket, judged->manifest)
                                        : std::nullopt;
  parts_.database.transact_blocking([&](Transaction& tx) {
    audit_tables::remove_reviewable(tx, result.ticket);
    if (judged && is_whole && !parts_.blobs.may_have_removed(files, mark))
      open_review(tx, PassedResult(judged->ticket, judged->manifest, chain, result.spread),
                  parts_.clock.now());
  });
}

void AuditJudge::forget_old_records(const std::stop_token& stop) const {
  const Time before = parts_.clock.now() - audit_rules::kAuditLasts;
  parts_.database.transact_blocking(
      [&](Transaction& tx) { track_records::forget_before(tx, before); });
  const auto forget_some = [&](Transaction& tx) {
    return audit_tables::forget_some_reviewable(tx, before);
  };
  while (!stop.stop_requested() && parts_.database.transact_blocking(forget_some)) {
  }
}

}  // namespace foldpost
