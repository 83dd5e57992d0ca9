#include "work_server/projects/failed_units.hpp"

#include <ranges>
#include "common/server/journal/donor_names.hpp"
#include "common/server/journal/registers.hpp"
#include "work_server/projects/trajectories.hpp"

namespace foldpost::failed_units {
namespace {

constexpr std::int64_t kDonorsToSetAside = 3;

}  // namespace

void record(Transaction& tx, const Ticket& ticket, const Verdict& verdict,
            const std::optional<FileRef>& log) {
  const Unit& unit = ticket.unit;
  const FailedUnit report{.ticket = ticket.id,
                          .gen = unit.gen,
                          .donor_name = ticket.name,
                          .at = verdict.judged_at,
                          .reason = printable(verdict.reason.value_or("no reason given"), 1000),
                          .log = log};
  tx.execute(
      "INSERT INTO failed_units VALUES ($1, $2, $3, $4, $5, $6, $7, $8, false, $9, $10)"
      " ON CONFLICT DO NOTHING",
      ticket.id, unit.project, unit.run, unit.clone, unit.gen, ticket.donor,
      ticket.credit.good_standing, verdict.outcome == Outcome::invalid, verdict.judged_at, report);
}

std::vector<TicketId> add(Transaction& tx, const Ticket& ticket, const Verdict& verdict,
                          const std::optional<FileRef>& log) {
  record(tx, ticket, verdict, log);
  const Unit& unit = ticket.unit;
  const auto head = trajectories::head_of(tx, unit);
  const auto donors = tx.value<std::int64_t>(
      "SELECT count(DISTINCT donor) FROM failed_units"
      " WHERE (project, run, clone, gen) = ($1, $2, $3, $4) AND good_standing AND NOT excused",
      unit.project, unit.run, unit.clone, unit.gen);
  // A server that is recovering has its heads behind.
  if (!head || head->gen > unit.gen || donors < kDonorsToSetAside) return {};
  trajectories::halt(tx, unit.project, unit.run, unit.clone, Halt::set_aside);
  return tx.column<TicketId>(
      "UPDATE failed_units SET excused = true"
      " WHERE (project, run, clone, gen) = ($1, $2, $3, $4) AND NOT excused RETURNING ticket",
      unit.project, unit.run, unit.clone, unit.gen);
}

void excuse_all(Transaction& tx, const ProjectId& project) {
  tx.execute("UPDATE failed_units SET excused = true WHERE project = $1 AND NOT excused", project);
}

std::vector<FailedUnit> of_trajectory(Transaction& tx, const ProjectId& project, std::int64_t run,
                                      std::int64_t clone) {
  std::vector<FailedUnit> failures;
  for (auto& [donor, report] :
       tx.rows<PublicKey, FailedUnit>(
           "SELECT donor, report FROM failed_units WHERE (project, run, clone) = ($1, $2, $3)"
           " ORDER BY at DESC LIMIT 100",
           project, run, clone) |
           std::views::reverse) {
    report.donor_name = donor_names::resolve(tx, donor, report.donor_name);
    // Both may tell of the donor's machine.
    if (registers::flags(tx, donor).is_erased()) {
      report.reason = "its donor has been erased";
      report.log.reset();
    }
    failures.push_back(std::move(report));
  }
  return failures;
}

}  // namespace foldpost::failed_units
