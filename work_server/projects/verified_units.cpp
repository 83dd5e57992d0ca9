#include "work_server/projects/verified_units.hpp"

namespace foldpost::verified_units {
namespace {

std::optional<Verified> standing_in(const TicketHistory& history, const Hash& manifest) {
  const auto* verdict = history.verdict_for(manifest);
  return verdict != nullptr && verdict->record.outcome == Outcome::used ? verdict->record.verified
                                                                        : std::nullopt;
}

}  // namespace

void take_verdict(Transaction& tx, const Ticket& ticket, const Verdict& verdict,
                  const TicketHistory& history) {
  TicketHistory earlier{.verdicts = history.verdicts};
  std::erase_if(earlier.verdicts, [&](const Stored<Verdict>& each) {
    return each->judged_at == verdict.judged_at && each->manifest == verdict.manifest;
  });
  for (const auto& [verified, change] : {std::pair(standing_in(earlier, verdict.manifest), -1),
                                         std::pair(standing_in(history, verdict.manifest), 1)}) {
    if (!verified) continue;
    tx.execute(
        "INSERT INTO verified_units AS known VALUES ($1, $2, $3) ON CONFLICT (project, verified)"
        " DO UPDATE SET units = known.units + $3",
        ticket.unit.project, name_of(*verified), change);
  }
}

std::map<std::string, std::int64_t> count(Transaction& tx, const ProjectId& project) {
  return {
      std::from_range,
      tx.rows<std::string, std::int64_t>(
          "SELECT verified, units FROM verified_units WHERE project = $1 AND units > 0", project)};
}

}  // namespace foldpost::verified_units
