#include "work_server/auditing/audit_tables.hpp"

#include "common/server/store/file_owners.hpp"

namespace foldpost::audit_tables {
namespace {

using audit_rules::AuditPlan;
using audit_rules::StartState;

/// To come from a collector.
constexpr Duration kTimeForReceipt = 10min;

/// Not the ticket's own id, whose claims end when its files are archived.
Hash owner_for(const TicketId& audit) {
  return sha256(fmt::format("audit {}", audit));
}

std::vector<Audit> audits_in(const auto& rows) {
  std::vector<Audit> audits;
  audits.reserve(rows.size());
  for (const auto& row : rows) audits.push_back(std::make_from_tuple<Audit>(row));
  return audits;
}

}  // namespace

std::string class_of(std::string_view platform) {
  return lower_case(platform).contains("cpu") ? "cpu" : "gpu";
}

void open(Transaction& tx, const Audit& audit, const std::string& device_class, Time wanted_from) {
  if (tx.change("INSERT INTO audits VALUES ($1, $2, $3, $4, $5, $6, $7, $6) ON CONFLICT DO NOTHING",
                audit.ticket, audit.donor, audit.plan.kind ? audit.plan.kind->hex() : device_class,
                audit.plan, audit.files, audit.expires_at, wanted_from) > 0)
    file_owners::claim(tx, owner_for(audit.ticket), audit.files);
}

std::optional<Audit> find(Transaction& tx, const TicketId& ticket) {
  return tx
      .row<TicketId, PublicKey, AuditPlan, std::vector<FileRef>, Time>(
          "SELECT ticket, donor, plan, files, expires_at FROM audits WHERE ticket = $1", ticket)
      .transform([](const auto& row) { return std::make_from_tuple<Audit>(row); });
}

void close(Transaction& tx, const Audit& audit) {
  tx.execute("DELETE FROM audits WHERE ticket = $1", audit.ticket);
  file_owners::release(tx, owner_for(audit.ticket), audit.files);
}

void hold_start(Transaction& tx, const TicketId& ticket, const FileRef& state, Time wanted_from) {
  auto audit = find(tx, ticket);
  if (!audit || audit->plan.start != StartState::wanted || !replays_of(tx, ticket).empty()) return;
  audit->plan.start = StartState::held;
  audit->plan.stretches.back().start = state;
  audit->files.push_back(state);
  file_owners::claim(tx, owner_for(ticket), {state});
  tx.execute(
      "UPDATE audits SET plan = $2, files = $3, wanted_from = least(wanted_from, $4) WHERE ticket "
      "= $1",
      ticket, audit->plan, audit->files, wanted_from);
}

void start_from_unit(Transaction& tx, const Audit& audit) {
  AuditPlan plan = audit.plan;
  plan.start = StartState::unit;
  tx.execute("UPDATE audits SET plan = $2 WHERE ticket = $1", audit.ticket, plan);
  tx.execute("DELETE FROM replays WHERE audit = $1", audit.ticket);
}

std::vector<Audit> wanted(Transaction& tx, const PublicKey& donor, const std::optional<Hash>& kind,
                          const std::string& device_class, Time since) {
  return audits_in(tx.rows<TicketId, PublicKey, AuditPlan, std::vector<FileRef>, Time>(
      R"sql(
      SELECT ticket, donor, plan, files, expires_at FROM unnest(ARRAY[$2::text, $3]) AS kinds (taken), LATERAL (
        SELECT * FROM audits WHERE kind = taken AND wanted_from <= $4 AND donor <> $1
        AND NOT EXISTS (SELECT FROM replays WHERE audit = audits.ticket AND donor = $1)
        ORDER BY wanted_from LIMIT $5) AS first ORDER BY wanted_from)sql",
      donor, kind.transform(&Hash::hex), device_class, since, kMostWanted));
}

void want_replay(Transaction& tx, const TicketId& audit, Time from) {
  tx.execute("UPDATE audits SET wanted_from = $2, due_at = expires_at WHERE ticket = $1", audit,
             from);
}

std::vector<TicketId> due(Transaction& tx, Time now) {
  return tx.column<TicketId>(
      "SELECT ticket FROM audits WHERE due_at <= $1 ORDER BY due_at LIMIT 100", now);
}

void put_off(Transaction& tx, const TicketId& audit, Time until) {
  tx.execute("UPDATE audits SET due_at = $2 WHERE ticket = $1", audit, until);
}

void add_replay(Transaction& tx, const TicketId& audit, const Ticket& replay) {
  tx.execute("INSERT INTO replays VALUES ($1, $2, $3)", replay.id, audit, replay.donor);
  tx.execute("UPDATE audits SET wanted_from = NULL, due_at = $2 WHERE ticket = $1", audit,
             replay.issued_at + replay.deadline + kTimeForReceipt);
}

void note_spread(Transaction& tx, const TicketId& replay, double spread) {
  tx.execute("UPDATE replays SET spread = $2 WHERE ticket = $1", replay, spread);
}

void end_replay(Transaction& tx, const TicketId& replay, std::optional<ReplayState> state) {
  tx.execute(
      "UPDATE audits SET due_at = 0 WHERE ticket = (SELECT audit FROM replays WHERE ticket = $1)",
      replay);
  if (state) {
    tx.execute("UPDATE replays SET state = $2 WHERE ticket = $1", replay, name_of(*state));
  } else {
    tx.execute("DELETE FROM replays WHERE ticket = $1", replay);
  }
}

void keep_files_of(Transaction& tx, const TicketId& replay, const std::vector<FileRef>& files) {
  auto audit = tx.find<TicketId>("SELECT audit FROM replays WHERE ticket = $1", replay)
                   .and_then([&](const TicketId& id) { return find(tx, id); });
  if (!audit) return;
  for (const FileRef& file : files) {
    if (file.name != file_name::kState && file_owners::is_owned(tx, file.sha256))
      audit->files.push_back(file);
  }
  file_owners::claim(tx, owner_for(audit->ticket), audit->files);
  tx.execute("UPDATE audits SET files = $2 WHERE ticket = $1", audit->ticket, audit->files);
}

std::vector<ReplayRow> replays_of(Transaction& tx, const TicketId& audit) {
  return tx.rows_as<ReplayRow>(
      "SELECT ticket, state, spread FROM replays WHERE audit = $1 ORDER BY ticket", audit);
}

void add_reviewable(Transaction& tx, const Ticket& ticket, std::optional<double> spread, Time now) {
  tx.execute("INSERT INTO reviewable_results VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING",
             ticket.id, ticket.donor, spread, now);
}

void remove_reviewable(Transaction& tx, const TicketId& ticket) {
  tx.execute("DELETE FROM reviewable_results WHERE ticket = $1", ticket);
}

std::vector<Reviewable> next_to_review(Transaction& tx) {
  return tx.rows_as<Reviewable>(R"sql(
      SELECT ticket, spread FROM donor_trust, LATERAL (
        SELECT ticket, spread FROM reviewable_results AS its WHERE donor = donor_trust.donor
        AND NOT EXISTS (SELECT FROM audits WHERE ticket = its.ticket) ORDER BY at DESC LIMIT 1) AS latest
      WHERE to_review > 0 LIMIT 100)sql");
}

bool forget_some_reviewable(Transaction& tx, Time before) {
  return tx.change(
             "DELETE FROM reviewable_results WHERE ticket = ANY (ARRAY("
             " SELECT ticket FROM reviewable_results WHERE at < $1 LIMIT 1000))",
             before) > 0;
}

}  // namespace foldpost::audit_tables
