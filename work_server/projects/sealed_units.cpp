#include "work_server/projects/sealed_units.hpp"

namespace foldpost::sealed_units {

void add(Transaction& tx, const Link& link) {
  tx.execute(R"sql(
      INSERT INTO sealed_units AS old
      VALUES ($1, $2, $3, $4::bigint / 64, decode(repeat('00', ($4 % 64)::int * 16), 'hex') || $5::bytea, 1)
      ON CONFLICT (project, run, clone, part) DO UPDATE SET units = old.units + 1, tickets = overlay(
        old.tickets || substr(excluded.tickets, length(old.tickets) + 1) PLACING $5 FROM ($4 % 64)::int * 16 + 1))sql",
             link.project, link.run, link.clone, link.gen, link.ticket);
}

std::optional<TicketId> ticket_at(Transaction& tx, const Unit& unit) {
  return tx.value<std::optional<TicketId>>("SELECT sealed_ticket($1, $2, $3, $4)", unit.project,
                                           unit.run, unit.clone, unit.gen);
}

std::optional<Part> any_part(Transaction& tx, const ProjectId& project) {
  return tx.row_as<Part>(R"sql(
      SELECT run, clone, part, to_json(ARRAY(
        SELECT encode(ticket, 'hex') FROM generate_series(64 * part, 64 * part + 63) AS gen,
          sealed_ticket(project, run, clone, gen) AS ticket WHERE ticket IS NOT NULL))
      FROM sealed_units WHERE project = $1 LIMIT 1)sql",
                         project);
}

bool remove(Transaction& tx, const ProjectId& project, const Part& part) {
  return tx.change(
             "DELETE FROM sealed_units WHERE (project, run, clone, part, units) = ($1, $2, $3, $4, "
             "$5)",
             project, part.run, part.clone, part.number, std::ssize(part.tickets)) > 0;
}

}  // namespace foldpost::sealed_units
