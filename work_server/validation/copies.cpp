#include "work_server/validation/copies.hpp"

namespace foldpost {

bool is_copy(Transaction& tx, const Unit& unit, std::int64_t step, const Checked& marks) {
  const bool seen_elsewhere = tx.value<bool>(R"sql(
      SELECT EXISTS (SELECT FROM result_marks
        WHERE (mark = $5 AND (project, run, clone, step) <> ($1, $2, $3, $4))
        OR (mark = $6 AND (project, run, clone) <> ($1, $2, $3))))sql",
                                             unit.project, unit.run, unit.clone, step,
                                             marks.position_mark, marks.velocity_mark);
  if (seen_elsewhere) return true;
  for (const Hash& mark :
       {marks.position_mark, marks.velocity_mark.value_or(marks.position_mark)}) {
    tx.execute("INSERT INTO result_marks VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING", mark,
               unit.project, unit.run, unit.clone, step);
  }
  return false;
}

}  // namespace foldpost
