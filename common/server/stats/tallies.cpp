#include "common/server/stats/tallies.hpp"

#include "common/server/journal/journal_table.hpp"
#include "common/server/journal/registers.hpp"

namespace foldpost::stats {
namespace {

constexpr std::int64_t kRecordsInBatch = 2000;
constexpr std::int64_t kStaleInBatch = 1000;

std::optional<Movement> movement_of(const std::optional<Earning>& earning, std::int64_t sign) {
  if (!earning || earning->fate != Fate::credited) return std::nullopt;
  return Movement{.name = earning->name,
                  .team = earning->team,
                  .host = earning->host,
                  .donor = earning->donor,
                  .project = earning->project,
                  .project_name = earning->project_name,
                  .at = earning->at,
                  .day = day_of(earning->at),
                  .score = sign * earning->points,
                  .units = sign};
}

bool differ_only_in_custody(std::optional<Earning> one, const std::optional<Earning>& other) {
  if (one && other) one->held_by = other->held_by;
  return one == other;
}

void add_to_sums(Transaction& tx, const std::vector<Movement>& movements) {
  tx.execute(R"sql(
      WITH moved AS (
        SELECT name, team, decode(host, 'hex') AS host, decode(donor, 'hex') AS donor,
          decode(project, 'hex') AS project, project_name, at, day, score, units
        FROM json_to_recordset($1) AS movement (
          name text, team bigint, host text, donor text, project text, project_name text,
          at bigint, day bigint, score bigint, units bigint)
      ), totals AS (
        INSERT INTO name_totals AS total
        SELECT name, team, sum(score), sum(units), min(at), max(at) FROM moved GROUP BY 1, 2
        ON CONFLICT (name, team) DO UPDATE SET
          score = total.score + excluded.score, units = total.units + excluded.units,
          first_at = least(total.first_at, excluded.first_at),
          last_at = greatest(total.last_at, excluded.last_at)
      ), days AS (
        INSERT INTO name_days AS total
        SELECT name, team, day, sum(score), sum(units) FROM moved GROUP BY 1, 2, 3
        ON CONFLICT (name, day, team) DO UPDATE SET
          score = total.score + excluded.score, units = total.units + excluded.units
      ), hosts AS (
        INSERT INTO name_hosts AS total
        SELECT name, team, host, donor, sum(score), sum(units), max(at) FROM moved
        GROUP BY 1, 2, 3, 4
        ON CONFLICT (name, team, host, donor) DO UPDATE SET
          score = total.score + excluded.score, units = total.units + excluded.units,
          last_at = greatest(total.last_at, excluded.last_at)
      ), projects AS (
        INSERT INTO name_projects AS total
        SELECT name, project_name, sum(score), sum(units) FROM moved GROUP BY 1, 2
        ON CONFLICT (name, project_name) DO UPDATE SET
          score = total.score + excluded.score, units = total.units + excluded.units
      ), teams AS (
        INSERT INTO team_days AS total
        SELECT team, day, sum(score), sum(units) FROM moved GROUP BY 1, 2
        ON CONFLICT (team, day) DO UPDATE SET
          score = total.score + excluded.score, units = total.units + excluded.units
      )
      INSERT INTO project_days AS total
      SELECT project, project_name, day, sum(score), sum(units) FROM moved GROUP BY 1, 2, 3
      ON CONFLICT (project, project_name, day) DO UPDATE SET
        score = total.score + excluded.score, units = total.units + excluded.units)sql",
             movements);
}

/// After a subtraction: an empty row goes, and a first or last time has to be looked up again.
void mend_sums(Transaction& tx, const Movement& gone) {
  tx.execute(R"sql(
      WITH totals AS (DELETE FROM name_totals WHERE (name, team, units) = ($1, $2, 0)),
        days AS (DELETE FROM name_days WHERE (name, team, day, units) = ($1, $2, $3, 0)),
        hosts AS (DELETE FROM name_hosts WHERE (name, team, host, donor, units) = ($1, $2, $4, $5, 0)),
        projects AS (DELETE FROM name_projects WHERE (name, project_name, units) = ($1, $7, 0)),
        teams AS (DELETE FROM team_days WHERE (team, day, units) = ($2, $3, 0))
      DELETE FROM project_days WHERE (project, project_name, day, units) = ($6, $7, $3, 0))sql",
             gone.name, gone.team, gone.day, gone.host, gone.donor, gone.project,
             gone.project_name);
  tx.execute(R"sql(
      WITH credited AS NOT MATERIALIZED (
        SELECT * FROM earnings WHERE (name, team, fate) = ($1, $2, 'credited')
      ), totals AS (
        UPDATE name_totals SET
          first_at = coalesce((SELECT at FROM credited WHERE at >= first_at ORDER BY at LIMIT 1), 0),
          last_at = coalesce((SELECT at FROM credited WHERE at <= last_at ORDER BY at DESC LIMIT 1), 0)
        WHERE (name, team) = ($1, $2) AND $3 IN (first_at, last_at))
      UPDATE name_hosts SET last_at = coalesce((
        SELECT at FROM credited WHERE (host, donor) = ($4, $5) AND at <= last_at
        ORDER BY at DESC LIMIT 1), 0)
      WHERE (name, team, host, donor, last_at) = ($1, $2, $4, $5, $3))sql",
             gone.name, gone.team, gone.at, gone.host, gone.donor);
}

bool bears_on_earning(const std::string& type) {
  return std::ranges::contains(std::array{Receipt::kRecord, Verdict::kRecord, Loss::kRecord}, type,
                               &Envelope::payload_type);
}

void take_register_record(Transaction& tx, const Envelope& record, Batch& batch) {
  if (record.holds<Team>()) {
    if (auto team = registers::team(tx, record.peek<Team>().number))
      batch.teams.push_back(*std::move(team));
  } else if (const auto change = FlagChange::of(record)) {
    batch.flags[change->donor] = registers::flags(tx, change->donor);
    tx.execute(
        "INSERT INTO stale_earnings SELECT ticket FROM earnings WHERE donor = $1"
        " ON CONFLICT DO NOTHING",
        change->donor);
  }
}

}  // namespace

Progress read_progress(Transaction& tx) {
  return tx.rows_as<Progress>("SELECT position, batch FROM stats_progress").at(0);
}

bool is_up_to_date(Transaction& tx) {
  return tx.value<bool>(
      "SELECT position >= (SELECT coalesce(max(position), 0) FROM journal)"
      " AND NOT EXISTS (SELECT FROM stale_earnings) FROM stats_progress");
}

Batch advance(Transaction& tx) {
  // First, as the row's lock keeps any other process out.
  auto [position, number] =
      tx.rows_as<Progress>("UPDATE stats_progress SET batch = batch + 1 RETURNING position, batch")
          .at(0);
  Batch batch{.number = number};
  std::vector<TicketId> tickets;
  const auto records = tx.rows<std::int64_t, Hash, std::string, std::optional<TicketId>>(
      "SELECT position, hash, type, ticket FROM journal WHERE position > $1"
      " ORDER BY position LIMIT $2",
      position, kRecordsInBatch);
  for (const auto& [at, hash, type, ticket] : records) {
    position = at;
    if (!ticket) {
      take_register_record(tx, journal_table::get(tx, hash), batch);
    } else if (bears_on_earning(type)) {
      tickets.push_back(*ticket);
    }
  }
  const auto stale = tx.column<TicketId>(
      "DELETE FROM stale_earnings"
      " WHERE ticket = ANY (ARRAY(SELECT ticket FROM stale_earnings LIMIT $1)) RETURNING ticket",
      kStaleInBatch);
  tickets.append_range(stale);
  if (!tickets.empty()) batch.movements = set_earnings(tx, work_out_earnings(tx, tickets));
  tx.execute("UPDATE stats_progress SET position = $1", position);
  batch.is_last = std::ssize(records) < kRecordsInBatch && std::ssize(stale) < kStaleInBatch;
  return batch;
}

std::vector<Movement> set_earnings(Transaction& tx, const Earnings& earnings) {
  const Earnings saved =
      saved_earnings(tx, std::views::keys(earnings) | std::ranges::to<std::vector>());
  std::vector<TicketId> removed;
  std::vector<Earning> added;
  std::vector<Movement> movements;
  for (const auto& [ticket, after] : earnings) {
    const std::optional<Earning>& before = saved.at(ticket);
    if (before == after) continue;
    if (before) removed.push_back(ticket);
    if (after) added.push_back(*after);
    if (differ_only_in_custody(before, after)) continue;
    for (const auto& movement : {movement_of(before, -1), movement_of(after, 1)}) {
      if (movement) movements.push_back(*movement);
    }
  }
  if (!removed.empty() || !added.empty()) replace_earnings(tx, removed, added);
  if (!movements.empty()) add_to_sums(tx, movements);
  for (const Movement& movement : movements) {
    if (movement.units < 0) mend_sums(tx, movement);
  }
  return movements;
}

}  // namespace foldpost::stats
