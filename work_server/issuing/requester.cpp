#include "work_server/issuing/requester.hpp"

#include "work_server/issuing/failing_devices.hpp"

namespace foldpost {

Requester read_requester(Transaction& tx, const HostRequest& request, Time now) {
  // With NOT expired, PostgreSQL could choose to read the index of all unexpired tickets.
  return tx
      .rows_as<Requester>(R"sql(
      SELECT
        (SELECT id FROM open_tickets WHERE host = $1 AND request = $2 AND timeout_at > $4 LIMIT 1),
        (SELECT id FROM open_tickets WHERE host = $1 AND request = $2 AND timeout_at <= $4 LIMIT 1),
        EXISTS (SELECT FROM device_checks WHERE host = $1 AND passed > 0),
        (SELECT coalesce(json_object_agg(device, count), '{}') FROM (
          SELECT coalesce(device, '') AS device, count(*) FROM open_tickets
          WHERE host = $1 AND expired::int = 0 GROUP BY 1) AS held),
        EXISTS (SELECT FROM drains WHERE host = $1)
          OR EXISTS (SELECT FROM failing_devices WHERE host = $1 AND failures >= $5),
        coalesce(good_share, 0),
        coalesce(invalid, 0) + (SELECT count(*) FROM open_tickets WHERE expired AND donor = $3)
          - (SELECT count(*) FROM failed_units WHERE donor = $3 AND invalid
            AND (excused OR NOT has_units(project)))
          + coalesce((SELECT tickets FROM expired_counts WHERE donor = $3), 0),
        EXISTS (SELECT FROM donor_flags WHERE donor = $3 AND flags ->> 'erased' = 'true'),
        (SELECT salt FROM donor_names WHERE (donor, name) = ($3, $6) LIMIT 1),
        EXISTS (SELECT FROM donor_trust WHERE donor = $3 AND probation > 0),
        coalesce((SELECT results FROM device_errors WHERE (host, device) = ($1, $7)), 0),
        EXISTS (SELECT FROM audits WHERE wanted_from <= $4)
      FROM (SELECT) AS one_row LEFT JOIN donor_totals ON donor = $3)sql",
                          request.host, request.details.id, request.donor, now,
                          failing_devices::kFailuresOfOneProject, request.details.name,
                          request.details.device)
      .at(0);
}

}  // namespace foldpost
