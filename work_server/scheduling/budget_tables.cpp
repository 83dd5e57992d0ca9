#include "work_server/scheduling/budget_tables.hpp"

#include "work_server/projects/projects.hpp"

namespace foldpost::budget_tables {

ProjectTerms load_terms(Transaction& tx, const ProjectId& id) {
  ProjectTerms terms{.id = id, .settings = projects::settings(tx, id)};
  UnitNeeds& least = terms.least_needs;
  if (const auto row = tx.row<std::int64_t, std::int64_t, std::int64_t, StepCost>(
          "SELECT atoms, transfer_bytes, disk_bytes, cost FROM project_costs WHERE project = $1",
          id)) {
    std::tie(terms.atoms, least.transfer_bytes, least.disk_bytes, terms.cost) = *row;
    return terms;
  }
  least.transfer_bytes = least.disk_bytes = std::numeric_limits<std::int64_t>::max();
  std::int64_t result_bytes = 0;
  for (const RunSpec& run : projects::runs(tx, id)) {
    const ResultLimits limits = result_limits(terms.settings, run.facts);
    const auto needs = unit_needs(total_size(run.inputs), limits);
    result_bytes = std::max(result_bytes, limits.max_bytes);
    terms.atoms = std::max(terms.atoms, run.facts.costed_atoms());
    least.transfer_bytes = std::min(least.transfer_bytes, needs.transfer_bytes);
    least.disk_bytes = std::min(least.disk_bytes, needs.disk_bytes);
  }
  tx.execute("INSERT INTO project_costs VALUES ($1, $2, $3, $4, $5, $6)", id, terms.atoms,
             least.transfer_bytes, least.disk_bytes, terms.cost, result_bytes);
  return terms;
}

void note_new_sizes(Transaction& tx, const ProjectId& id) {
  const StepCost cost = saved_cost(tx, id);
  tx.execute("DELETE FROM project_costs WHERE project = $1", id);
  load_terms(tx, id);
  tx.execute("UPDATE project_costs SET cost = $2 WHERE project = $1", id, cost);
}

StepCost saved_cost(Transaction& tx, const ProjectId& id) {
  return tx.find<StepCost>("SELECT cost FROM project_costs WHERE project = $1", id)
      .value_or(StepCost());
}

void load(Transaction& tx, Scheduler& scheduler, Time now) {
  UsageWindow window(scheduler.books.window().length());
  for (const auto& [hour, account, accepted, useful, wasted, tally] :
       tx.rows<Time, std::string, double, double, double, std::optional<Tally>>(
           "SELECT hour, account, accepted, useful, wasted, tally"
           " FROM budget_hours WHERE hour >= $1",
           window.start(now))) {
    window.add(account, hour,
               {.charges = {.accepted = accepted, .useful = useful, .wasted = wasted},
                .tally = tally.value_or(Tally())});
  }
  const auto in_progress =
      tx.rows<std::string, double>("SELECT account, work FROM budget_progress");
  scheduler.books.restore(std::move(window), {in_progress.begin(), in_progress.end()}, now);
  for (DeviceRecord& record : tx.column<DeviceRecord>("SELECT record FROM devices"))
    scheduler.fleet.restore(std::move(record));
}

void save(Transaction& tx, const Changes& changes) {
  tx.execute(
      "INSERT INTO budget_hours (hour, account, tally) SELECT hour, account, tally"
      " FROM json_to_recordset($1) AS changed (hour bigint, account text, tally json)"
      " ON CONFLICT (hour, account) DO UPDATE SET tally = excluded.tally",
      changes.hours);
  tx.execute("DELETE FROM budget_progress");
  tx.execute(
      "INSERT INTO budget_progress SELECT key, value::double precision FROM json_each_text($1)",
      changes.in_progress);
  for (const auto& [project, cost] : changes.costs) {
    tx.execute("UPDATE project_costs SET cost = $2 WHERE project = $1", project, cost);
  }
  tx.execute(
      "INSERT INTO devices SELECT decode(record ->> 'host', 'hex'), record ->> 'device',"
      " (record ->> 'seen_at')::bigint, record FROM json_array_elements($1) AS changed (record)"
      " ON CONFLICT (host, device)"
      " DO UPDATE SET seen_at = excluded.seen_at, record = excluded.record",
      changes.devices);
}

void forget_devices_of(Transaction& tx, const PublicKey& donor) {
  tx.execute("DELETE FROM devices WHERE record ->> 'donor' = $1", donor.hex());
}

void prune(Transaction& tx, Time window_start, Time now) {
  tx.execute("DELETE FROM budget_hours WHERE hour < $1", window_start);
  tx.execute("DELETE FROM charges WHERE hour < $1", window_start);
  tx.execute("DELETE FROM devices WHERE seen_at < $1", now - Fleet::kForgetDeviceAfter);
}

std::optional<Correction> charge(Transaction& tx, const Ticket& ticket,
                                 const TicketHistory& history, std::string account,
                                 double step_cost, Time window_start, Time now) {
  const auto entry = settle(history);
  if (!entry) return std::nullopt;
  Time hour = hour_of(now);
  Charges before;
  const bool is_first_record =
      history.receipts.size() + history.verdicts.size() + history.losses.size() == 1;
  constexpr Sql kCharged =
      "SELECT hour, account, step_cost, accepted, useful, wasted FROM charges WHERE ticket = $1";
  if (const auto row = is_first_record ? std::nullopt
                                       : tx.row<Time, std::string, double, double, double, double>(
                                             kCharged, ticket.id)) {
    std::tie(hour, account, step_cost, before.accepted, before.useful, before.wasted) = *row;
  } else if (entry->steps == 0 || entry->at < window_start) {
    return std::nullopt;
  }

  Charges after{.accepted = static_cast<double>(entry->steps) * step_cost};
  if (entry->invalid()) {
    after.wasted = std::max(before.accepted, before.wasted);
  } else if (const auto* verdict = history.verdict()) {
    (verdict->record.outcome == Outcome::used || ticket.unit.replay ? after.useful : after.wasted) =
        after.accepted;
  }
  const Charges change{.accepted = after.accepted - before.accepted,
                       .useful = after.useful - before.useful,
                       .wasted = after.wasted - before.wasted};
  tx.execute(
      "WITH own AS (INSERT INTO charges VALUES ($1, $2, $7, $3, $4, $5, $6) ON CONFLICT (ticket)"
      " DO UPDATE SET accepted = $4, useful = $5, wasted = $6)"
      " INSERT INTO budget_hours AS total VALUES ($2, $7, $8, $9, $10) ON CONFLICT (hour, account)"
      " DO UPDATE SET accepted = total.accepted + $8, useful = total.useful + $9,"
      " wasted = total.wasted + $10",
      ticket.id, hour, step_cost, after.accepted, after.useful, after.wasted, account,
      change.accepted, change.useful, change.wasted);
  return Correction{.hour = hour, .account = std::move(account), .change = change};
}

}  // namespace foldpost::budget_tables
