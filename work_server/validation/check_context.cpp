#include "work_server/validation/check_context.hpp"

#include "common/server/store/removed_projects.hpp"
#include "work_server/projects/projects.hpp"

namespace foldpost {
namespace {

struct Subject {
  ProjectId project;
  std::int64_t run = 0;
  std::int64_t clone = 0;
  PublicKey host;
  std::string device;
  TicketId ticket;
  std::int64_t gen = 0;
  PublicKey donor;
  Time issued_at;
};

/// A part of its manifest.
struct EarlierUnit {
  std::optional<Energies> energies;
};

}  // namespace

std::vector<CheckContext> read_check_contexts(Transaction& tx, const std::vector<Parcel>& results) {
  if (results.empty()) return {};
  std::vector<Subject> subjects;
  for (const Parcel& result : results) {
    const Ticket& ticket = *result.ticket;
    subjects.emplace_back(ticket.unit.project, ticket.unit.run, ticket.unit.clone, ticket.host,
                          ticket.device, ticket.id, ticket.unit.gen, ticket.donor,
                          ticket.issued_at);
  }
  const auto rows =
      tx.rows<bool, std::optional<std::int64_t>, std::int64_t, bool, std::optional<EarlierUnit>>(
          R"sql(
      SELECT
        (SELECT true FROM returned_tickets
          WHERE (project, run, clone) = (decode(its.project, 'hex'), its.run, its.clone) LIMIT 1) IS NOT NULL
          OR EXISTS (SELECT FROM seals WHERE is_awaited AND NOT is_pruned),
        (SELECT CASE WHEN rewound_at >= its.issued_at THEN greatest(gen, its.gen) ELSE gen END FROM trajectories
          WHERE (project, run, clone) = (decode(its.project, 'hex'), its.run, its.clone)),
        coalesce((SELECT passed FROM device_checks WHERE (host, device) = (decode(its.host, 'hex'), its.device)), 0),
        (SELECT true FROM archived_files WHERE ticket = decode(its.ticket, 'hex') LIMIT 1) IS NOT NULL,
        (SELECT (SELECT payload FROM journal WHERE hash = manifest) FROM units
          WHERE (project, run, clone, gen) = (decode(its.project, 'hex'), its.run, its.clone, its.gen - 1)
          AND (energy_checked OR (SELECT donor FROM ledger WHERE ticket = units.ticket) <> decode(its.donor, 'hex')))
      FROM ROWS FROM (json_to_recordset($1) AS (
        project text, run bigint, clone bigint, host text, device text, ticket text, gen bigint, donor text,
        issued_at bigint))
        WITH ORDINALITY AS its ORDER BY ordinality)sql",
          subjects);

  std::map<std::pair<ProjectId, std::int64_t>, CheckContext> of_runs;
  std::vector<CheckContext> found;
  for (const auto& [subject, row] : std::views::zip(subjects, rows)) {
    const auto [known, is_new] = of_runs.try_emplace({subject.project, subject.run});
    if (is_new) {
      known->second.run = projects::run(tx, subject.project, subject.run);
      known->second.is_removed = removed_projects::has(tx, subject.project);
      known->second.checks_off =
          projects::find_settings(tx, subject.project).value_or(ProjectSettings()).skip_checks;
    }
    CheckContext& its = found.emplace_back(known->second);
    std::optional<EarlierUnit> earlier;
    std::tie(its.is_held_still, its.next_gen, its.passed, its.is_state_only, earlier) = row;
    if (earlier && earlier->energies) its.earlier_potential = earlier->energies->potential;
  }
  return found;
}

}  // namespace foldpost
