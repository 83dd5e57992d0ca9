#include "work_server/validation/copies.hpp"

namespace foldpost {

bool is_copy(Transaction& tx, const Ticket& ticket, std::int64_t step, const Checked& marks) {
  const Unit& unit = ticket.unit;
  return tx.value<bool>(R"sql(
      WITH seen AS (SELECT FROM result_marks
          WHERE (mark = $5 AND (project, run, clone, step) <> ($1, $2, $3, $4))
          OR (mark = $6 AND (project, run, clone) <> ($1, $2, $3))),
        kept AS (INSERT INTO result_marks SELECT unnest(ARRAY[$5, coalesce($6, $5)]), $1, $2, $3, $4, $7
          WHERE NOT EXISTS (SELECT FROM seen) ON CONFLICT DO NOTHING)
      SELECT EXISTS (SELECT FROM seen))sql",
                        unit.project, unit.run, unit.clone, step, marks.position_mark,
                        marks.velocity_mark, week_of(ticket.issued_at));
}

bool is_copy_of_used(Transaction& tx, const Parcel& result, const Checked& marks) {
  const Unit& unit = result.ticket->unit;
  const auto frames_of = [](const Manifest& manifest) {
    return require_file(manifest.files, file_name::kFrames).sha256;
  };
  const auto used = tx.find<Manifest>(
      "SELECT payload FROM units JOIN journal ON hash = manifest WHERE (project, run, clone, gen) "
      "= ($1, $2, $3, $4)",
      unit.project, unit.run, unit.clone, unit.gen);
  if (!used || frames_of(*used) == frames_of(*result.manifest)) return false;
  return tx.value<bool>("SELECT EXISTS (SELECT FROM result_marks WHERE mark IN ($1, $2))",
                        marks.position_mark, marks.velocity_mark);
}

void forget_marks(Transaction& tx, Week week, std::int64_t most) {
  tx.execute(
      "DELETE FROM result_marks WHERE ctid = ANY (ARRAY(SELECT ctid FROM result_marks WHERE week "
      "<= $1 LIMIT $2))",
      week, most);
}

}  // namespace foldpost
