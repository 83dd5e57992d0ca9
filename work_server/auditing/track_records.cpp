#include "work_server/auditing/track_records.hpp"

namespace foldpost::track_records {

using audit_rules::Sample;
using audit_rules::Trust;

Trust trust_of(Transaction& tx, const PublicKey& donor) {
  return tx
      .row_as<Trust>(
          "SELECT passed, has_had_whole, probation, to_review FROM donor_trust WHERE donor = $1",
          donor)
      .value_or(Trust());
}

void save(Transaction& tx, const PublicKey& donor, const Trust& trust) {
  tx.execute(
      "INSERT INTO donor_trust VALUES ($1, $2, $3, $4, $5) ON CONFLICT (donor)"
      " DO UPDATE SET (passed, has_had_whole, probation, to_review) = ($2, $3, $4, $5)",
      donor, trust.passed, trust.has_had_whole, trust.probation, trust.to_review);
}

void note_error(Transaction& tx, const Ticket& ticket, Time now) {
  save(tx, ticket.donor, Trust::after_error());
  tx.execute(
      "INSERT INTO device_errors AS known SELECT $1, $2, $3, 1, $4 WHERE NOT is_erased($3)"
      " ON CONFLICT (host, device) DO UPDATE SET results = known.results + 1, at = $4",
      ticket.host, ticket.device, ticket.donor, now);
}

bool note_kind(Transaction& tx, const Ticket& ticket, const Hash& kind, Time now) {
  tx.execute(
      "INSERT INTO kind_donors VALUES ($1, $2, $3) ON CONFLICT (kind, donor) DO UPDATE SET at = $3",
      kind, ticket.donor, now);
  return can_be_replayed(tx, ticket, kind);
}

bool can_be_replayed(Transaction& tx, const Ticket& ticket, const Hash& kind) {
  const auto [has_others, agreed, differed] =
      tx.rows<bool, std::int64_t, std::int64_t>(R"sql(
      SELECT EXISTS (SELECT FROM kind_donors WHERE kind = $1 AND donor <> $2),
        coalesce(agreed, 0), coalesce(differed, 0)
      FROM (SELECT) AS one_row LEFT JOIN kind_records ON (kind, project) = ($1, $3))sql",
                                                kind, ticket.donor, ticket.unit.project)
          .at(0);
  return has_others && !audit_rules::fails_to_repeat(agreed, differed);
}

void note_repeating(Transaction& tx, const Hash& kind, const ProjectId& project,
                    bool has_repeated) {
  tx.execute(
      "INSERT INTO kind_records AS known VALUES ($1, $2, $3, $4) ON CONFLICT (kind, project)"
      " DO UPDATE SET agreed = known.agreed + $3, differed = known.differed + $4",
      kind, project, has_repeated ? 1 : 0, has_repeated ? 0 : 1);
}

std::vector<Sample> samples(Transaction& tx, const Ticket& ticket, const std::string& measure) {
  return tx.rows_as<Sample>(
      "SELECT steps, value FROM run_samples WHERE (project, run, measure) = ($1, $2, $3) AND donor "
      "<> $4",
      ticket.unit.project, ticket.unit.run, measure, ticket.donor);
}

void add_sample(Transaction& tx, const Ticket& ticket, const std::string& measure,
                const Sample& sample, Time now) {
  tx.execute(R"sql(
      WITH oldest AS (DELETE FROM run_samples WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM run_samples WHERE (project, run, measure) = ($1, $2, $3) AND donor <> $4
        ORDER BY at DESC OFFSET 24)))
      INSERT INTO run_samples VALUES ($1, $2, $3, $4, $5, $6, $7)
      ON CONFLICT (project, run, measure, donor) DO UPDATE SET (steps, value, at) = ($5, $6, $7))sql",
             ticket.unit.project, ticket.unit.run, measure, ticket.donor, sample.steps,
             sample.value, now);
}

std::optional<std::string> model_of(Transaction& tx, const Ticket& ticket) {
  return tx.find<std::string>(R"sql(
      SELECT model FROM devices, json_to_record(record -> 'traits') AS traits (model text, platform text)
      WHERE (host, device) = ($1, $2) AND model IS NOT NULL AND platform <> 'cpu')sql",
                              ticket.host, ticket.device);
}

void forget_before(Transaction& tx, Time moment) {
  tx.execute("DELETE FROM device_errors WHERE at < $1", moment);
  tx.execute("DELETE FROM kind_donors WHERE at < $1", moment);
  tx.execute("DELETE FROM run_samples WHERE at < $1", moment);
}

void forget_devices_of(Transaction& tx, const PublicKey& donor) {
  tx.execute("DELETE FROM device_errors WHERE donor = $1", donor);
  tx.execute("DELETE FROM kind_donors WHERE donor = $1", donor);
  tx.execute("DELETE FROM run_samples WHERE donor = $1", donor);
}

}  // namespace foldpost::track_records
