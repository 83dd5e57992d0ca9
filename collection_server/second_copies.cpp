#include "collection_server/second_copies.hpp"
#include "collection_server/sealed_copies.hpp"

namespace foldpost::second_copies {

void want(Transaction& tx, const std::string& origin, const Receipt& by_origin, Time not_before) {
  tx.execute("INSERT INTO second_copies VALUES ($1, $2, $3, 'wanted', $4) ON CONFLICT DO NOTHING",
             by_origin.ticket, origin, by_origin.accepted_at, not_before);
}

void stop_wanting(Transaction& tx, const TicketId& ticket) {
  tx.execute("DELETE FROM second_copies WHERE ticket = $1 AND state = 'wanted'", ticket);
}

std::vector<TicketId> wanted(Transaction& tx, const std::string& origin, Time now) {
  return tx.column<TicketId>(
      "SELECT ticket FROM second_copies WHERE (origin, state) = ($1, 'wanted') AND not_before <= $2"
      " ORDER BY not_before, accepted_at LIMIT 32",
      origin, now);
}

void put_off(Transaction& tx, const TicketId& ticket, Time until) {
  tx.execute("UPDATE second_copies SET not_before = $2 WHERE ticket = $1", ticket, until);
}

bool keep(Transaction& tx, const TicketId& ticket, std::int64_t bytes) {
  return tx.change(
             "UPDATE second_copies SET state = 'kept', not_before = 0, bytes = $2"
             " WHERE ticket = $1 AND state = 'wanted'",
             ticket, bytes) > 0;
}

std::vector<TicketId> evict_some(Transaction& tx, const std::string& origin) {
  return tx.column<TicketId>(R"sql(
      UPDATE second_copies SET state = 'wanted' WHERE ticket = ANY (ARRAY(
        SELECT ticket FROM second_copies WHERE (origin, state, not_before) = ($1, 'kept', 0)
        ORDER BY accepted_at LIMIT 4))
      RETURNING ticket)sql",
                             origin);
}

void make_spare(Transaction& tx, const std::string& origin, const TicketId& ticket) {
  tx.execute(
      "INSERT INTO second_copies VALUES ($1, $2, 0, 'spare')"
      " ON CONFLICT (ticket) DO UPDATE SET state = 'spare'",
      ticket, origin);
}

bool make_some_spare(Transaction& tx, const std::string& origin, Time moment) {
  return tx.change(R"sql(
      UPDATE second_copies SET state = 'spare' WHERE ticket = ANY (ARRAY(
        SELECT ticket FROM second_copies
        WHERE origin = $1 AND state IN ('wanted', 'kept') AND accepted_at < $2 LIMIT 1000)))sql",
                   origin, moment) > 0;
}

std::vector<TicketId> of_project(Transaction& tx, const std::string& origin,
                                 const ProjectId& project) {
  return tx.column<TicketId>(R"sql(
      SELECT ticket FROM second_copies JOIN journal USING (ticket)
      WHERE second_copies.origin = $1 AND type = 'application/vnd.foldpost.ticket+json'
      AND decode(convert_from(payload, 'UTF8')::json #>> '{unit,project}', 'hex') = $2)sql",
                             origin, project);
}

bool has_spare(Transaction& tx, const std::string& origin) {
  return tx.value<bool>(
      "SELECT EXISTS (SELECT FROM second_copies WHERE (origin, state) = ($1, 'spare'))", origin);
}

std::vector<TicketId> take_spare(Transaction& tx, const std::string& origin) {
  return tx.column<TicketId>(R"sql(
      DELETE FROM second_copies WHERE ticket = ANY (ARRAY(
        SELECT ticket FROM second_copies WHERE (origin, state) = ($1, 'spare') LIMIT 100))
      RETURNING ticket)sql",
                             origin);
}

bool seal(Transaction& tx, const std::vector<TicketId>& tickets) {
  return tx.value<bool>(R"sql(
      WITH gone AS (
        DELETE FROM second_copies WHERE ticket = ANY (ARRAY(SELECT decode(json_array_elements_text($1), 'hex')))
        RETURNING state)
      SELECT EXISTS (SELECT FROM gone WHERE state = 'wanted') OR EXISTS (SELECT FROM results
        WHERE ticket = ANY (ARRAY(SELECT decode(json_array_elements_text($1), 'hex'))) AND num_nulls(removed_at) = 1))sql",
                        tickets);
}

std::int64_t bytes_kept(Transaction& tx) {
  return tx.value<std::int64_t>(
             "SELECT coalesce(sum(bytes), 0) FROM second_copies WHERE state = 'kept'") +
         sealed_copies::count(tx).bytes;
}

std::int64_t count_kept(Transaction& tx) {
  return tx.value<std::int64_t>("SELECT count(*) FROM second_copies WHERE state = 'kept'") +
         sealed_copies::count(tx).results;
}

SingleCopies count_wanted(Transaction& tx) {
  return tx
      .rows_as<SingleCopies>(
          "SELECT count(*), min(accepted_at) FROM second_copies WHERE state = 'wanted'")
      .at(0);
}

}  // namespace foldpost::second_copies
