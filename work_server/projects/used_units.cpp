#include "work_server/projects/used_units.hpp"

#include "common/server/intake/result_queue.hpp"
#include "common/server/journal/donor_names.hpp"
#include "common/server/journal/registers.hpp"
#include "common/server/store/sealed_files.hpp"
#include "work_server/projects/trajectories.hpp"

namespace foldpost {
namespace {

UsedUnit describe_used(Transaction& tx, const TicketRecords& records) {
  const Ticket ticket = records.ticket();
  const TicketHistory history = records.history();
  UsedUnit unit{.gen = ticket.unit.gen,
                .first_step = ticket.unit.first_step,
                .start_state = trajectories::start_of(ticket),
                .donor_name = donor_names::resolve(tx, ticket.donor, ticket.name),
                .team = ticket.team,
                .manifest = judged_manifest_of(records),
                .issued_at = ticket.issued_at,
                .globals_steps = ticket.unit.globals_steps,
                .series_steps = ticket.unit.series_steps};
  if (const auto* first = history.receipt_for(history.judged_manifest().value_or(Hash()))) {
    unit.accepted_at = first->record.accepted_at;
    unit.accepted_by = first->record.server;
  }
  if (const auto* verdict = history.verdict()) unit.verified = verdict->record.verified;
  if (registers::flags(tx, ticket.donor).is_erased()) {
    unit.manifest.trouble.reset();
  } else {
    unit.host = ticket.host;
    unit.device = ticket.device;
  }
  return unit;
}

/// As result_queue::archived_files() gives them.
std::vector<std::string> names_not_held(Transaction& tx, const Manifest& manifest) {
  const auto held = sealed_files::held_by(tx, manifest.ticket, manifest.files);
  std::vector<std::string> names;
  for (const FileRef& file : manifest.files) {
    if (find_file(held, file.name) == nullptr) names.push_back(file.name);
  }
  std::ranges::sort(names);
  return names;
}

}  // namespace

Manifest judged_manifest_of(const TicketRecords& records) {
  auto manifest = records.manifest(records.history().judged_manifest().value_or(Hash()));
  if (!manifest) throw Error("the records of a used result lack its manifest");
  return *std::move(manifest);
}

std::vector<UsedUnit> UsedUnits::list_from(Transaction& tx, const Unit& first,
                                           std::int64_t count) const {
  std::vector<UsedUnit> units;
  for (const auto& [id, energy_checked] : tx.rows<TicketId, std::optional<bool>>(
           R"sql(
      SELECT coalesce(units.ticket, sealed_ticket($1, $2, $3, each)), energy_checked
      FROM generate_series($4::bigint, least($4 + $5, coalesce(
        (SELECT gen FROM trajectories WHERE (project, run, clone) = ($1, $2, $3)), 0)) - 1) AS each
      LEFT JOIN units ON (project, run, clone, gen) = ($1, $2, $3, each) ORDER BY each)sql",
           first.project, first.run, first.clone, first.gen, count)) {
    const TicketRecords records = segments.find(tx, id, server);
    UsedUnit& unit = units.emplace_back(describe_used(tx, records));
    unit.energy_checked = energy_checked.value_or(records.energy_checked);
    unit.archived =
        energy_checked ? result_queue::archived_files(tx, id) : names_not_held(tx, unit.manifest);
  }
  return units;
}

}  // namespace foldpost
