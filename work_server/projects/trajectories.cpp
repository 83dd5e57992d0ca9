#include "work_server/projects/trajectories.hpp"

#include "work_server/projects/sealed_units.hpp"

namespace foldpost::trajectories {
const Hash& start_of(const Ticket& ticket) {
  return require_file(ticket.inputs, file_name::kState).sha256;
}

void add(Transaction& tx, const Clones& clones, std::int64_t steps, const FileRef& start) {
  tx.execute(
      "INSERT INTO trajectories (project, run, clone, last_step, head, head_size)"
      " SELECT $1, $2, generate_series($3::bigint, $4::bigint), $5, $6, $7 ON CONFLICT DO NOTHING",
      clones.project, clones.run, clones.first, clones.first + clones.count - 1, steps,
      start.sha256, start.size);
}

std::optional<Head> head_of(Transaction& tx, const Unit& unit) {
  return tx.row_as<Head>(R"sql(
      SELECT run, clone, gen, step, last_step, head, head_size, gen IS NOT DISTINCT FROM redraw_gen
      FROM trajectories WHERE (project, run, clone) = ($1, $2, $3))sql",
                         unit.project, unit.run, unit.clone);
}

std::vector<Head> next_ready(Transaction& tx, const ProjectId& project, bool reissue,
                             std::int64_t count) {
  return tx.rows_as<Head>(R"sql(
      SELECT run, clone, gen, step, last_step, head, head_size, gen IS NOT DISTINCT FROM redraw_gen
      FROM ready_trajectories WHERE project = $1 AND (reissue_at IS NULL OR $2)
      ORDER BY step, run, clone LIMIT $3)sql",
                          project, reissue, count);
}

std::optional<Head> next_ready_of_runs(Transaction& tx, const ProjectId& project,
                                       const std::vector<std::int64_t>& runs, bool reissue) {
  return tx.row_as<Head>(R"sql(
      SELECT run, clone, gen, step, last_step, head, head_size, gen IS NOT DISTINCT FROM redraw_gen
      FROM (SELECT * FROM json_array_elements_text($3) AS listed (number) JOIN ready_trajectories
        ON (project, run) = ($1, number::bigint) WHERE reissue_at IS NULL OR $2 LIMIT 1000) AS few
      ORDER BY step, run, clone LIMIT 1)sql",
                         project, reissue, runs);
}

bool claim(Transaction& tx, const Ticket& ticket) {
  const Unit& unit = ticket.unit;
  return tx.change(
             "UPDATE ready_trajectories SET ticket = $6, reissue_at = $7"
             " WHERE (project, run, clone, gen, head, step) = ($1, $2, $3, $4, $5, $8)",
             unit.project, unit.run, unit.clone, unit.gen, start_of(ticket), ticket.id,
             ticket.issued_at + ticket.timeout, unit.first_step) > 0;
}

void reserve(Transaction& tx, const Ticket& ticket, Time until) {
  const Unit& unit = ticket.unit;
  if (unit.replay) return;
  tx.execute(
      "UPDATE trajectories SET ticket = $6, reissue_at = $7"
      " WHERE (project, run, clone, gen, head) = ($1, $2, $3, $4, $5)"
      " AND (ticket IS NULL OR reissue_at < $7)",
      unit.project, unit.run, unit.clone, unit.gen, start_of(ticket), ticket.id, until);
}

void extend_reservation(Transaction& tx, const Ticket& ticket, Time now) {
  const Unit& unit = ticket.unit;
  if (unit.replay) return;
  tx.execute(R"sql(
      UPDATE trajectories SET ticket = $4,
        reissue_at = CASE WHEN ticket = $4 THEN greatest(reissue_at, $5) ELSE $5 END + $6
      WHERE (project, run, clone) = ($1, $2, $3)
      AND (ticket = $4 OR ((gen, head) = ($7, $8) AND (ticket IS NULL OR reissue_at < $5))))sql",
             unit.project, unit.run, unit.clone, ticket.id, now, ticket.timeout, unit.gen,
             start_of(ticket));
}

bool release(Transaction& tx, const Ticket& ticket) {
  const Unit& unit = ticket.unit;
  // With '=', PostgreSQL could choose to read the index of all that are out.
  return tx.change(
             "UPDATE trajectories SET ticket = NULL, reissue_at = NULL"
             " WHERE (project, run, clone) = ($1, $2, $3) AND ticket IS NOT DISTINCT FROM $4",
             unit.project, unit.run, unit.clone, ticket.id) > 0;
}

std::vector<std::tuple<TicketId, ProjectId>> release_overdue(Transaction& tx, Time now) {
  return tx.rows<TicketId, ProjectId>(R"sql(
      WITH overdue AS (
        SELECT project, run, clone, ticket FROM trajectories
        WHERE ticket IS NOT NULL AND reissue_at <= $1 AND NOT EXISTS (
          SELECT FROM results WHERE results.ticket = trajectories.ticket
          AND settled_at IS NULL AND not_before = 0))
      UPDATE trajectories AS freed SET ticket = NULL FROM overdue
      WHERE (freed.project, freed.run, freed.clone) = (overdue.project, overdue.run, overdue.clone)
      RETURNING overdue.ticket, overdue.project)sql",
                                      now);
}

bool advance(Transaction& tx, const Ticket& ticket, const Signed<Manifest>& manifest, Time now,
             bool energy_checked) {
  const Unit& unit = ticket.unit;
  const FileRef& end = require_file(manifest->files, file_name::kState);
  const std::int64_t end_step = unit.first_step + manifest->steps;
  // A unit may end past its trajectory's end: one that was halted, or extended after a backup.
  // One that was out when new velocities were asked for leaves them to the next.
  return tx.change(R"sql(
      WITH moved AS (
        UPDATE trajectories SET gen = gen + 1, step = $6, head = $7, head_size = $8,
          ticket = NULL, reissue_at = NULL, last_step = greatest(last_step, $6),
          redraw_gen = redraw_gen + (redraw_gen = gen AND NOT $9)::int
        WHERE (project, run, clone, gen, head) = ($1, $2, $3, $4, $5) RETURNING project, run, clone)
      INSERT INTO units (project, run, clone, gen, ticket, manifest, first_step, end_step,
        start_state, end_state, used_at, energy_checked, follows_sealed)
      SELECT project, run, clone, $4, $10, $11, $12, $6, $5, $7, $13, $14,
        EXISTS (SELECT FROM sealed_units WHERE (project, run, clone) = ($1, $2, $3))
          AND sealed_ticket($1, $2, $3, $4 - 1) IS NOT NULL
      FROM moved)sql",
                   unit.project, unit.run, unit.clone, unit.gen, start_of(ticket), end_step,
                   end.sha256, end.size, unit.draw_velocities_at.has_value(), ticket.id,
                   manifest.hash(), unit.first_step, now, energy_checked) > 0;
}

std::vector<TicketId> tickets_after(Transaction& tx, const Ticket& ticket) {
  return tx.column<TicketId>(R"sql(
      SELECT later.ticket FROM units JOIN units AS later USING (project, run, clone)
      WHERE units.ticket = $1 AND later.gen > units.gen ORDER BY later.gen)sql",
                             ticket.id);
}

bool rewind(Transaction& tx, const Ticket& ticket, const Hash& manifest, Time now) {
  const Unit& unit = ticket.unit;
  const FileRef& start = require_file(ticket.inputs, file_name::kState);
  // A sealed unit is final, and so is all that it went on from.
  if (tx.change(R"sql(
      DELETE FROM units WHERE (project, run, clone) = ($1, $2, $3) AND gen >= $4
      AND EXISTS (SELECT FROM units WHERE (ticket, manifest) = ($5, $6))
      AND (SELECT count(*) FROM units WHERE (project, run, clone) = ($1, $2, $3) AND gen >= $4)
        = (SELECT gen - $4 FROM trajectories WHERE (project, run, clone) = ($1, $2, $3)))sql",
                unit.project, unit.run, unit.clone, unit.gen, ticket.id, manifest) == 0)
    return false;
  tx.execute(R"sql(
      UPDATE trajectories SET gen = $4, step = $5, head = $6, head_size = $7, ticket = NULL,
        reissue_at = NULL, rewound_at = $8, last_step = CASE WHEN halted IS NULL THEN last_step ELSE $5 END
      WHERE (project, run, clone) = ($1, $2, $3))sql",
             unit.project, unit.run, unit.clone, unit.gen, unit.first_step, start.sha256,
             start.size, now);
  return true;
}

void note_revised(Transaction& tx, const Unit& unit, Time now) {
  tx.execute(
      "UPDATE trajectories SET revised_at = greatest(revised_at + 1, $4)"
      " WHERE (project, run, clone) = ($1, $2, $3)",
      unit.project, unit.run, unit.clone, now);
}

bool has_continued(Transaction& tx, const Unit& unit, const PublicKey& donor) {
  return tx.value<bool>(R"sql(
      SELECT EXISTS (SELECT FROM units JOIN ledger USING (ticket)
          WHERE (project, run, clone, gen) = ($1, $2, $3, $4::bigint + 1) AND donor = $5)
        OR EXISTS (SELECT FROM trajectories JOIN open_tickets ON id = ticket
          WHERE (project, run, clone, gen) = ($1, $2, $3, $4::bigint + 1) AND donor = $5))sql",
                        unit.project, unit.run, unit.clone, unit.gen, donor);
}

void seal(Transaction& tx, const std::vector<TicketId>& tickets) {
  tx.execute(R"sql(
      UPDATE units SET follows_sealed = true WHERE ctid = ANY (ARRAY(
        SELECT (SELECT ctid FROM units WHERE (project, run, clone, gen) = (its.project, its.run, its.clone, its.gen + 1))
        FROM units AS its WHERE ticket = ANY (ARRAY(SELECT decode(json_array_elements_text($1), 'hex'))))))sql",
             tickets);
  for (const auto& link :
       tx.rows_as<sealed_units::Link>("DELETE FROM units WHERE ticket = ANY (ARRAY(SELECT "
                                      "decode(json_array_elements_text($1), 'hex')))"
                                      " RETURNING project, run, clone, gen, ticket",
                                      tickets))
    sealed_units::add(tx, link);
}

std::map<TicketId, bool> energy_checks(Transaction& tx, const std::vector<TicketId>& tickets) {
  return {std::from_range,
          tx.rows<TicketId, bool>(
              "SELECT ticket, energy_checked FROM units"
              " WHERE ticket = ANY (ARRAY(SELECT decode(json_array_elements_text($1), 'hex')))",
              tickets)};
}

std::vector<TrajectoryStatus> list_from(Transaction& tx, const ProjectId& project, std::int64_t run,
                                        std::int64_t clone, std::int64_t count) {
  return tx.rows_as<TrajectoryStatus>(R"sql(
      SELECT run, clone, gen, step, greatest(last_step, planned_step), head, ticket IS NOT NULL, halted,
        (SELECT count(*) FROM failed_units WHERE (project, run, clone) = ($1, this.run, this.clone)), revised_at
      FROM trajectories AS this WHERE project = $1 AND (project, run, clone) >= ($1, $2, $3)
      ORDER BY run, clone LIMIT $4)sql",
                                      project, run, clone, count);
}

std::vector<TrajectoryStatus> list_with_news(Transaction& tx, const ProjectId& project,
                                             std::int64_t run, std::int64_t clone, Time since,
                                             Time now, std::int64_t count) {
  // Every trajectory that has begun has a gen 0. Only one of the first two parts is read.
  return tx.rows_as<TrajectoryStatus>(R"sql(
      WITH news AS (
        (SELECT run, clone FROM units WHERE $5::bigint = 0 AND project = $1
          AND (project, run, clone) >= ($1, $2, $3) AND gen = 0 ORDER BY run, clone LIMIT $4)
        UNION (SELECT * FROM (SELECT run, clone FROM units
          WHERE $5 > 0 AND project = $1 AND used_at >= $5 OFFSET 0) AS recent WHERE (run, clone) >= ($2, $3))
        UNION (SELECT * FROM (SELECT run, clone FROM trajectories
          WHERE $5 > 0 AND project = $1 AND revised_at >= $5 OFFSET 0) AS revised WHERE (run, clone) >= ($2, $3))
        UNION (SELECT DISTINCT run, clone FROM sealed_units WHERE $5 <= $6::bigint AND project = $1
          AND (project, run, clone) >= ($1, $2, $3) ORDER BY run, clone LIMIT $4)
        UNION (SELECT DISTINCT run, clone FROM failed_units WHERE project = $1
          AND (project, run, clone) >= ($1, $2, $3) ORDER BY run, clone LIMIT $4)
        ORDER BY run, clone LIMIT $4)
      SELECT news.run, news.clone, gen, step, greatest(last_step, planned_step), head, ticket IS NOT NULL, halted,
        (SELECT count(*) FROM failed_units WHERE (project, run, clone) = ($1, news.run, news.clone)), revised_at
      FROM news, LATERAL (SELECT * FROM trajectories
        WHERE (project, run, clone) = ($1, news.run, news.clone) LIMIT 1) AS this
      ORDER BY news.run, news.clone)sql",
                                      project, run, clone, count, since, now - kLeastAgeToSeal);
}

std::vector<TicketId> remove_some_units(Transaction& tx, const ProjectId& project) {
  // From the ends of their chains, as each refers to the one before.
  return tx.column<TicketId>(R"sql(
      DELETE FROM units WHERE ticket = ANY (ARRAY(SELECT ticket FROM units WHERE project = $1
        ORDER BY run DESC, clone DESC, gen DESC LIMIT 25))
      RETURNING ticket)sql",
                             project);
}

bool remove_some(Transaction& tx, const ProjectId& project) {
  return tx.change(R"sql(
      DELETE FROM trajectories WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM trajectories WHERE project = $1 ORDER BY run, clone LIMIT 1000)))sql",
                   project) > 0;
}

std::int64_t count_units(Transaction& tx, const ProjectId& project) {
  return tx.value<std::int64_t>("SELECT coalesce(sum(gen), 0) FROM trajectories WHERE project = $1",
                                project);
}

void extend(Transaction& tx, const Clones& clones, std::int64_t steps) {
  tx.execute(R"sql(
      UPDATE trajectories SET planned_step = planned_step + $5,
        last_step = last_step + CASE WHEN halted IS NULL THEN $5 ELSE 0 END
      WHERE (project, run) = ($1, $2) AND clone >= $3 AND clone < $4)sql",
             clones.project, clones.run, clones.first, clones.first + clones.count, steps);
}

void halt(Transaction& tx, const ProjectId& project, std::int64_t run, std::int64_t clone,
          Halt why) {
  tx.execute(
      "UPDATE trajectories SET halted = $4, planned_step = last_step, last_step = step"
      " WHERE (project, run, clone) = ($1, $2, $3) AND halted IS NULL",
      project, run, clone, name_of(why));
}

void restart(Transaction& tx, const ProjectId& project, std::int64_t run, std::int64_t clone,
             std::optional<std::int64_t> redraw_gen) {
  tx.execute(
      "UPDATE trajectories SET halted = NULL, planned_step = NULL,"
      " last_step = greatest(last_step, planned_step),"
      " redraw_gen = coalesce($4, redraw_gen)"
      " WHERE (project, run, clone) = ($1, $2, $3)",
      project, run, clone, redraw_gen);
}

std::vector<Steered> steered(Transaction& tx, const ProjectId& project) {
  return tx.rows_as<Steered>(
      "SELECT run, clone, halted, redraw_gen FROM trajectories"
      " WHERE project = $1 AND num_nonnulls(halted, redraw_gen) > 0",
      project);
}

std::optional<std::string> why_unwanted(Transaction& tx, const Unit& unit) {
  return tx.find<std::string>(R"sql(
      SELECT CASE WHEN halted IS NULL THEN 'its project' ELSE 'its trajectory' END || ' has been stopped'
      FROM projects LEFT JOIN trajectories ON (project, run, clone) = ($1, $2, $3) WHERE id = $1
      AND (halted IS NOT NULL OR settings ->> 'state' = 'stopped'))sql",
                              unit.project, unit.run, unit.clone);
}

std::vector<RunProgress> progress_of_runs(Transaction& tx, const ProjectId& project, Time since) {
  return tx.rows_as<RunProgress>(R"sql(
      SELECT run, sum(step), sum(last_step), coalesce(recent.steps, 0), sum(gen), count(ticket), count(*),
        count(*) FILTER (WHERE step = last_step AND halted IS NULL),
        count(*) FILTER (WHERE halted = 'stopped'), count(*) FILTER (WHERE halted = 'set_aside')
      FROM trajectories LEFT JOIN (SELECT run, sum(end_step - first_step) AS steps FROM units
        WHERE project = $1 AND used_at >= $2 GROUP BY run) AS recent USING (run)
      WHERE project = $1 GROUP BY run, recent.steps ORDER BY run)sql",
                                 project, since);
}

bool has_passed(Transaction& tx, const Ticket& ticket) {
  const Unit& unit = ticket.unit;
  return tx.value<bool>(
      "SELECT EXISTS (SELECT FROM units"
      " WHERE (project, run, clone, gen, start_state) = ($1, $2, $3, $4, $5))"
      " OR sealed_ticket($1, $2, $3, $4) IS NOT NULL",
      unit.project, unit.run, unit.clone, unit.gen, start_of(ticket));
}

bool has_used_any(Transaction& tx, const ProjectId& project) {
  return tx.value<bool>("SELECT has_units($1)", project);
}

bool has_used(Transaction& tx, const TicketId& ticket) {
  return tx.value<bool>("SELECT EXISTS (SELECT FROM units WHERE ticket = $1)", ticket);
}

std::optional<std::tuple<Hash, bool>> find_used(Transaction& tx, const ProjectId& project,
                                                const TicketId& ticket) {
  return tx.row<Hash, bool>(
      "SELECT manifest, units.gen + 1 = trajectories.gen"
      " FROM units JOIN trajectories USING (project, run, clone)"
      " WHERE project = $1 AND units.ticket = $2",
      project, ticket);
}

std::vector<std::string> find_broken(Transaction& tx) {
  return tx.column<std::string>(R"sql(
      SELECT format('%s run %s clone %s: its head is not the end of its last unit', name, run, clone)
      FROM trajectories JOIN projects ON id = project LEFT JOIN LATERAL (
        SELECT gen + 1 AS next_gen, end_step, end_state FROM units
        WHERE (units.project, units.run, units.clone) = (id, trajectories.run, trajectories.clone)
        ORDER BY gen DESC LIMIT 1) AS last ON true
      WHERE (gen, step, head) <> (coalesce(next_gen, 0), coalesce(end_step, 0), coalesce(end_state, head))
      AND sealed_ticket(id, run, clone, gen - 1) IS NULL
      UNION ALL
      SELECT format('%s run %s clone %s: its chain has a gap', name, run, clone)
      FROM trajectories AS this JOIN projects ON id = project WHERE gen
        > (SELECT count(*) FROM units WHERE (project, run, clone) = (id, this.run, this.clone))
        + (SELECT coalesce(sum(units), 0) FROM sealed_units WHERE (project, run, clone) = (id, this.run, this.clone))
      AND id NOT IN (SELECT project FROM removed_projects)
      UNION ALL
      SELECT format('%s run %s clone %s gen %s: its result is not held', name, run, clone, gen)
      FROM units JOIN projects ON id = project
      WHERE NOT EXISTS (SELECT FROM results WHERE (ticket, manifest) = (units.ticket, units.manifest))
      UNION ALL
      SELECT format('%s: its count of ready trajectories is wrong', name)
      FROM projects LEFT JOIN project_queues ON project = id
      WHERE ready IS DISTINCT FROM (SELECT count(*) FROM trajectories
        WHERE trajectories.project = id AND ticket IS NULL AND step < last_step))sql");
}

}  // namespace foldpost::trajectories
