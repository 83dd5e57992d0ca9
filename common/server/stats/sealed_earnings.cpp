#include "common/server/stats/sealed_earnings.hpp"

#include <numeric>

#include "common/records/points.hpp"
#include "common/server/journal/donor_names.hpp"
#include "common/server/journal/registers.hpp"

namespace foldpost::stats {
namespace {

constexpr Week kWeeksInQuarter = 13;

/// How the sums have a row.
struct Shown {
  std::string name;
  bool is_cancelled = false;
};

struct SealedRow {
  std::string id;
  SealedCredits credits;
  Shown shown;
};

std::vector<Shown> as_shown_now(Transaction& tx, const std::vector<SealedCredits>& credits) {
  std::vector<donor_names::SignedName> signed_names;
  signed_names.reserve(credits.size());
  for (const SealedCredits& each : credits) signed_names.emplace_back(each.donor, each.signed_name);
  auto flags = registers::flags_of(
      tx, {std::from_range, credits | std::views::transform(&SealedCredits::donor)});
  std::vector<Shown> shown;
  for (const auto& [each, name] : std::views::zip(credits, donor_names::resolve(tx, signed_names)))
    shown.emplace_back(flags[each.donor].hidden() ? kHiddenName : name,
                       flags[each.donor].cancelled.set);
  return shown;
}

void append_earnings(std::vector<Earning>& earnings, const SealedCredits& credits,
                     const Shown& shown) {
  const Fate fate =
      shown.is_cancelled && credits.fate == Fate::credited ? Fate::cancelled : credits.fate;
  for (const auto& [at, points] : std::views::zip(credits.times, credits.points)) {
    earnings.push_back({.donor = credits.donor,
                        .host = credits.host,
                        .name = shown.name,
                        .team = credits.team,
                        .project = credits.project,
                        .project_name = credits.project_name,
                        .at = at,
                        .points = points,
                        .fate = fate});
  }
}

std::string key_of(const SealedCredits& its) {
  return fmt::format("{} {} {} {} {} {} {} {}", its.donor, its.host, its.team, its.project,
                     its.quarter, name_of(its.fate), its.project_name, its.signed_name);
}

}  // namespace

std::vector<SealedCredits> credits_of(const Segment& segment) {
  std::map<std::string, SealedCredits> by_key;
  for (const TicketRecords& its : std::views::values(segment)) {
    const TicketHistory history = its.history();
    const auto entry = settle(history);
    const auto earning = earning_of(history, "", {});
    if (!entry || !earning || !history.ticket) continue;
    const Ticket& ticket = history.ticket->record;
    const SealedCredits alike{.donor = ticket.donor,
                              .host = ticket.host,
                              .signed_name = ticket.name,
                              .team = ticket.team,
                              .project = earning->project,
                              .project_name = earning->project_name,
                              .quarter = week_of(ticket.issued_at) / kWeeksInQuarter,
                              .fate = earning->fate};
    SealedCredits& credits = by_key.try_emplace(key_of(alike), alike).first->second;
    credits.share += unit_share(entry->steps, ticket.credit.full_steps);
    credits.times.push_back(entry->at);
    credits.points.push_back(entry->points);
  }
  return {std::from_range, std::views::values(by_key)};
}

std::int64_t sum_points(const std::vector<SealedCredits>& credits) {
  std::int64_t sum = 0;
  for (const SealedCredits& each : credits)
    sum = std::reduce(each.points.begin(), each.points.end(), sum);
  return sum;
}

std::vector<Earning> add_sealed(Transaction& tx, const std::vector<SealedCredits>& credits) {
  constexpr std::size_t kIdDigits = 16;
  std::vector<SealedRow> rows;
  for (const auto& [each, shown] : std::views::zip(credits, as_shown_now(tx, credits)))
    rows.emplace_back(sha256(key_of(each)).hex().substr(0, kIdDigits), each, shown);
  // A row that is there already stays as it is shown, even if that is stale.
  const auto shown = tx.rows_as<Shown>(R"sql(
      WITH given AS (
        SELECT decode(donor, 'hex') AS key, decode(id, 'hex') AS id, its.*, name, is_cancelled, ordinality
        FROM ROWS FROM (json_to_recordset($1) AS (id text, credits json, shown json)) WITH ORDINALITY AS rows,
          json_to_record(credits) AS its (donor text, host text, signed_name text, team bigint, project text,
            project_name text, quarter bigint, fate text, share bigint, times bigint[], points bigint[]),
          json_to_record(shown) AS now (name text, is_cancelled boolean)
      ), saved AS (
        INSERT INTO sealed_earnings AS old
        SELECT key, id, decode(host, 'hex'), CASE WHEN is_erased(key) THEN name ELSE signed_name END, team,
          decode(project, 'hex'), project_name, quarter, fate, share, times, points, name, is_cancelled FROM given
        ON CONFLICT (donor, id) DO UPDATE SET share = old.share + excluded.share,
          times = old.times || excluded.times, points = old.points || excluded.points
        RETURNING donor AS key, id, name, is_cancelled)
      SELECT saved.name, saved.is_cancelled FROM given JOIN saved USING (key, id) ORDER BY ordinality)sql",
                                       rows);
  std::vector<Earning> earnings;
  for (const auto& [each, as] : std::views::zip(credits, shown))
    append_earnings(earnings, each, as);
  return earnings;
}

void mark_sealed_stale(Transaction& tx, const PublicKey& donor) {
  tx.execute("UPDATE sealed_earnings SET is_stale = true WHERE donor = $1", donor);
}

Restated restate_sealed(Transaction& tx) {
  const auto rows = tx.rows_as<SealedRow>(R"sql(
      SELECT id, donor, host, signed_name, team, project, project_name, quarter, fate, share, to_json(times),
        to_json(points), name, is_cancelled FROM sealed_earnings WHERE is_stale LIMIT 10)sql");
  Restated restated;
  if (rows.empty()) return restated;
  const std::vector credits(std::from_range, rows | std::views::transform(&SealedRow::credits));
  for (const auto& [row, now] : std::views::zip(rows, as_shown_now(tx, credits))) {
    append_earnings(restated.before, row.credits, row.shown);
    append_earnings(restated.after, row.credits, now);
    // A ticket from before there were aliases has left the name itself here.
    tx.execute(R"sql(
        UPDATE sealed_earnings SET name = $3, is_cancelled = $4, is_stale = false,
          signed_name = CASE WHEN is_erased(donor) THEN $3 ELSE signed_name END
        WHERE (donor, id) = ($1, $2))sql",
               row.credits.donor, Binary{row.id}, now.name, now.is_cancelled);
  }
  return restated;
}

void for_each_sealed(Transaction& tx,
                     const std::function<void(std::vector<SealedCredits>)>& visit) {
  for (SealedRow last;;) {
    auto rows = tx.rows_as<SealedRow>(R"sql(
        SELECT id, donor, host, signed_name, team, project, project_name, quarter, fate, share, to_json(times),
          to_json(points), name, is_cancelled
        FROM sealed_earnings WHERE (donor, id) > ($1, $2) ORDER BY donor, id LIMIT 100)sql",
                                      last.credits.donor, Binary{last.id});
    if (rows.empty()) return;
    last = rows.back();
    // Erasure can have made two rows alike.
    std::map<std::string, SealedCredits> by_key;
    for (const SealedRow& row : rows) {
      const auto [alike, is_new] = by_key.try_emplace(key_of(row.credits), row.credits);
      if (is_new) continue;
      alike->second.share += row.credits.share;
      alike->second.times.append_range(row.credits.times);
      alike->second.points.append_range(row.credits.points);
    }
    visit({std::from_range, std::views::values(by_key)});
  }
}

std::int64_t sealed_points(Transaction& tx) {
  return tx.value<std::int64_t>(
      "SELECT coalesce(sum(each), 0) FROM sealed_earnings, unnest(points) AS each");
}

}  // namespace foldpost::stats
