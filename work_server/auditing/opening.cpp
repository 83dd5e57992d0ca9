#include "work_server/auditing/opening.hpp"

#include <spdlog/spdlog.h>

#include "work_server/auditing/track_records.hpp"

namespace foldpost {
namespace {

using audit_rules::AuditPlan;
using audit_rules::Evidence;
using audit_rules::Trust;

/// In less, the time says more of the line than of the device.
constexpr Duration kLeastTimeToCompare = 1min;

/// A suspect's own is not learnt from.
std::optional<bool> compare_spread(Transaction& tx, const PassedResult& result, Time now) {
  if (!result.spread) return std::nullopt;
  // A start that was only minimized behaves as no later state does.
  const std::string measure = result.ticket.unit.draw_velocities_at ? "first spread" : "spread";
  const audit_rules::Sample own(result.manifest.steps, *result.spread);
  const auto is_suspect =
      audit_rules::has_spread_too_little(own, track_records::samples(tx, result.ticket, measure));
  if (is_suspect != true) track_records::add_sample(tx, result.ticket, measure, own, now);
  return is_suspect;
}

bool compare_speed(Transaction& tx, const PassedResult& result, Time now) {
  const auto model = track_records::model_of(tx, result.ticket);
  if (!model) return false;
  const std::string measure = "seconds on " + *model;
  const audit_rules::Sample own(result.manifest.steps,
                                to_seconds(std::max(result.took, kLeastTimeToCompare)));
  if (audit_rules::is_too_fast(own, track_records::samples(tx, result.ticket, measure)))
    return true;
  track_records::add_sample(tx, result.ticket, measure, own, now);
  return false;
}

Evidence evidence_of(const PassedResult& result) {
  const Unit& unit = result.ticket.unit;
  const std::int64_t each = unit.stretch_steps.value_or(unit.steps);
  return {.end_step = unit.first_step + result.manifest.steps,
          .stretches = (unit.steps + each - 1) / each,
          .chain = result.chain,
          .spread = result.spread,
          .is_small = 2 * result.manifest.steps < result.ticket.credit.full_steps};
}

std::optional<AuditPlan> open_if_drawn(Transaction& tx, const PassedResult& result,
                                       const Evidence& evidence, Trust& trust, Time now) {
  Random random = fresh_random();
  auto plan = plan_audit(evidence, trust, random);
  if (!plan) return std::nullopt;
  const Ticket& ticket = result.ticket;
  audit_tables::open(tx,
                     {.ticket = ticket.id,
                      .donor = ticket.donor,
                      .plan = *plan,
                      .files = files_to_audit(ticket, result.manifest),
                      .expires_at = now + audit_rules::kAuditLasts},
                     audit_tables::class_of(result.manifest.engine.value_or("cpu")),
                     now + audit_rules::wait_before_replay(random));
  trust.has_had_whole |= plan->is_whole() && !evidence.is_small;
  return plan;
}

}  // namespace

std::optional<Chain> read_chain(const BlobStore& blobs, const Ticket& ticket,
                                const Manifest& manifest) {
  const FileRef* file = find_file(manifest.files, file_name::kStretches);
  if (file == nullptr || ticket.unit.replay) return std::nullopt;
  require_between("the size of its list of stretches", file->size, 0, Chain::kMaxBytes);
  std::string bytes;
  blobs.open(file->sha256).for_each_piece([&](std::string_view piece) { bytes += piece; });
  if (sha256(bytes) != file->sha256) throw Error("the file {} is damaged", file->sha256);
  try {
    auto chain = decode<Chain>(bytes);
    chain.check(ticket, manifest);
    return chain;
  } catch (const BadInput& cause) {
    throw BadInput("its list of stretches is wrong: {}", cause.what());
  }
}

std::vector<FileRef> files_to_audit(const Ticket& ticket, const Manifest& manifest) {
  std::vector<FileRef> files = manifest.files;
  // Only its hash is compared.
  std::erase_if(files, [](const FileRef& file) { return file.name == file_name::kState; });
  files.push_back(require_file(ticket.inputs, file_name::kState));
  return files;
}

FirstLook consider_audit(Transaction& tx, const PassedResult& result, Time now) {
  const Ticket& ticket = result.ticket;
  if (ticket.unit.debug.value_or(false)) return {};
  Evidence evidence = evidence_of(result);
  const auto has_spread_too_little = compare_spread(tx, result, now);
  const bool is_too_fast = ticket.device != "cpu" && compare_speed(tx, result, now);
  evidence.has_spread_too_little = has_spread_too_little.value_or(false);
  evidence.needs_whole = is_too_fast || ticket.unit.must_repeat.value_or(false);
  FirstLook look;
  if (evidence.has_spread_too_little || is_too_fast) {
    look.verified = Verified::suspect;
    tx.after_commit([label = ticket.label(), is_too_fast] {
      spdlog::warn("{} is suspect, as {}", label,
                   is_too_fast ? "it came back faster than its model of GPU does for others"
                               : "its water has moved less than it does for others");
    });
  } else if (has_spread_too_little) {
    look.verified = Verified::diffusion;
  }
  if (!result.chain && !result.spread && !ticket.credit.on_probation) return look;

  if (result.chain && !track_records::note_kind(tx, ticket, result.chain->kind, now))
    evidence.chain.reset();
  Trust trust = track_records::trust_of(tx, ticket.donor);
  const Trust before = trust;
  if (result.manifest.steps == ticket.unit.steps && trust.probation > 0) --trust.probation;
  audit_tables::add_reviewable(tx, ticket, result.spread, now);
  const auto plan = open_if_drawn(tx, result, evidence, trust, now);
  if (trust != before) track_records::save(tx, ticket.donor, trust);
  if (plan && plan->start == audit_rules::StartState::wanted)
    look.wanted_state = plan->stretches.back().start.value_or(FileRef()).sha256;
  return look;
}

void open_review(Transaction& tx, const PassedResult& result, Time now) {
  Evidence evidence = evidence_of(result);
  evidence.needs_whole = true;
  if (result.chain && !track_records::can_be_replayed(tx, result.ticket, result.chain->kind))
    evidence.chain.reset();
  Trust trust = track_records::trust_of(tx, result.ticket.donor);
  if (!open_if_drawn(tx, result, evidence, trust, now)) return;
  // A few brief hand-backs must not use the review up.
  if (2 * result.manifest.steps >= result.ticket.unit.steps) --trust.to_review;
  track_records::save(tx, result.ticket.donor, trust);
}

}  // namespace foldpost
