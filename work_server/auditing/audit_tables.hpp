#pragma once

// The audits that are under way, their replays, and the results that could yet be audited.

#include "common/server/database/transaction.hpp"
#include "work_server/auditing/rules.hpp"

namespace foldpost::audit_tables {

struct Audit {
  TicketId ticket;
  PublicKey donor;
  audit_rules::AuditPlan plan;
  /// It keeps these in the store, even if they are archived meanwhile.
  std::vector<FileRef> files;
  Time expires_at;
};

/// Which devices can take a rerun that was made on `platform`: it must not be far slower for them.
std::string class_of(std::string_view platform);

/// The caller knows that its files are stored. It does nothing if the result has an audit already.
void open(Transaction& tx, const Audit& audit, const std::string& device_class, Time wanted_from);
std::optional<Audit> find(Transaction& tx, const TicketId& ticket);
/// Gives up its files. Those that nothing else needs are for the caller to remove.
void close(Transaction& tx, const Audit& audit);
/// It is too late once a replay has started at the unit's start.
void hold_start(Transaction& tx, const TicketId& ticket, const FileRef& state, Time wanted_from);
/// Forgets its replays, which began at the state that the host had sent.
void start_from_unit(Transaction& tx, const Audit& audit);

inline constexpr std::int64_t kMostWanted = 8;
/// The longest waiting few that such a device of that donor's may replay.
std::vector<Audit> wanted(Transaction& tx, const PublicKey& donor, const std::optional<Hash>& kind,
                          const std::string& device_class, Time since);
void want_replay(Transaction& tx, const TicketId& audit, Time from);
/// A few that have news, have a replay that is overdue, or have expired.
std::vector<TicketId> due(Transaction& tx, Time now);
void put_off(Transaction& tx, const TicketId& audit, Time until);

enum class ReplayState : std::uint8_t { out, answered, failed };
BOOST_DESCRIBE_ENUM(ReplayState, out, answered, failed)

struct ReplayRow {
  TicketId ticket;
  ReplayState state = ReplayState::out;
  std::optional<double> spread;

  bool operator==(const ReplayRow&) const = default;
};

void add_replay(Transaction& tx, const TicketId& audit, const Ticket& replay);
void note_spread(Transaction& tx, const TicketId& replay, double spread);
/// Empty for one that was only handed back, and so is forgotten.
void end_replay(Transaction& tx, const TicketId& replay, std::optional<ReplayState> state);
/// They would otherwise go with the other results that no trajectory needs.
void keep_files_of(Transaction& tx, const TicketId& replay, const std::vector<FileRef>& files);
std::vector<ReplayRow> replays_of(Transaction& tx, const TicketId& audit);

struct Reviewable {
  TicketId ticket;
  std::optional<double> spread;
};
void add_reviewable(Transaction& tx, const Ticket& ticket, std::optional<double> spread, Time now);
void remove_reviewable(Transaction& tx, const TicketId& ticket);
/// The latest that has no audit now, for each of a few donors that are under review.
std::vector<Reviewable> next_to_review(Transaction& tx);
/// False once there are no more.
bool forget_some_reviewable(Transaction& tx, Time before);

}  // namespace foldpost::audit_tables
