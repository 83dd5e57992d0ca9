#include "common/server/journal/seals.hpp"

namespace foldpost::seals {
namespace {

/// `sql` gives positions.
template <class... Parameters>
std::vector<Listed> read_seals(Transaction& tx, Sql sql, const Parameters&... parameters) {
  std::vector<Listed> found;
  for (const std::int64_t position : tx.column<std::int64_t>(sql, parameters...))
    found.push_back(get(tx, position));
  return found;
}

}  // namespace

void add(Transaction& tx, std::int64_t position, const Seal& seal, bool is_own) {
  tx.execute(
      "INSERT INTO seals VALUES ($1, $2, $3, $4, $5,"
      " nullif(ARRAY(SELECT json_array_elements_text($6)::int), '{}'), $7, $8, $9)",
      position, seal.origin, seal.week, seal.first, seal.last, seal.other_endings,
      seal.segment.sha256, seal.tickets, is_own);
}

void note_checked(Transaction& tx, std::int64_t position) {
  tx.execute("UPDATE seals SET is_checked = true WHERE position = $1", position);
}

void note_counted(Transaction& tx, std::int64_t position, std::int64_t points) {
  tx.execute("UPDATE seals SET points = $2 WHERE position = $1", position, points);
}

void note_pruned(Transaction& tx, std::int64_t position, std::int64_t accepted, std::int64_t lost) {
  tx.execute(
      "UPDATE seals SET is_checked = true, is_pruned = true, accepted = $2, lost = $3"
      " WHERE position = $1",
      position, accepted, lost);
}

Listed get(Transaction& tx, std::int64_t position) {
  return std::make_from_tuple<Listed>(
      tx.rows<std::int64_t, Seal, std::optional<std::int64_t>, bool>(
            "SELECT position, payload, points, is_pruned FROM seals JOIN whole_journal USING "
            "(position)"
            " WHERE position = $1",
            position)
          .at(0));
}

Week last_week(Transaction& tx) {
  return tx.value<Week>("SELECT coalesce(max(week), 0) FROM seals");
}

std::vector<Listed> overlapping(Transaction& tx, const std::string& origin, Week week,
                                const TicketId& first, const TicketId& last) {
  return read_seals(tx,
                    "SELECT position FROM seals"
                    " WHERE (origin, week) = ($1, $2) AND last_id >= $3 AND first_id <= $4"
                    " ORDER BY last_id",
                    origin, week, first, last);
}

std::vector<Listed> that_may_hold(Transaction& tx, const TicketId& id) {
  return read_seals(tx, R"sql(
      SELECT position FROM seals WHERE week = $2 AND last_id >= $1 AND first_id <= $1
      UNION SELECT position FROM seals
      WHERE other_endings IS NOT NULL AND last_id >= $1 AND first_id <= $1 AND $2 = ANY (other_endings))sql",
                    id, week_in(id));
}

std::optional<Listed> next_due(Transaction& tx, Week last_to_prune, Time now) {
  return tx
      .find<std::int64_t>(R"sql(
      (SELECT position FROM seals WHERE NOT is_checked AND not_before <= $2 ORDER BY not_before, position LIMIT 1)
      UNION ALL (SELECT position FROM seals WHERE NOT is_pruned AND week <= $1 AND not_before <= $2
        ORDER BY week, position LIMIT 1)
      LIMIT 1)sql",
                          last_to_prune, now)
      .transform(std::bind_front(get, std::ref(tx)));
}

void put_off(Transaction& tx, std::int64_t position, Time now) {
  constexpr Duration kLongestAwaited = 24h;
  const auto since = tx.value<Time>(
      "SELECT coalesce(sought_since, $2) FROM seals WHERE position = $1", position, now);
  tx.execute(
      "UPDATE seals SET sought_since = $2, not_before = $3, is_awaited = is_awaited AND $4 WHERE "
      "position = $1",
      position, since, now + std::clamp<Duration>((now - since) / 4, 1s, 1h),
      now - since < kLongestAwaited);
}

std::vector<Listed> after(Transaction& tx, std::int64_t position) {
  return read_seals(
      tx, "SELECT position FROM seals WHERE position > $1 ORDER BY position LIMIT 100", position);
}

std::optional<Listed> next_with_files(Transaction& tx, std::int64_t position) {
  return tx
      .find<std::int64_t>(R"sql(
      SELECT position FROM seals WHERE position > $1 AND is_pruned
      AND (is_owned(segment) OR EXISTS (SELECT FROM sealed_copies WHERE seal = position AND results > 0))
      ORDER BY position LIMIT 1)sql",
                          position)
      .transform(std::bind_front(get, std::ref(tx)));
}

Counts count(Transaction& tx) {
  return tx
      .rows_as<Counts>(
          "SELECT coalesce(sum(tickets), 0), coalesce(sum(points), 0), coalesce(sum(accepted), 0),"
          " coalesce(sum(lost), 0) FROM seals WHERE points IS NOT NULL")
      .at(0);
}

}  // namespace foldpost::seals
