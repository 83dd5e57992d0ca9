#pragma once

// The results whose files this server has. Until it is settled, a result waits in a queue: a
// collector's for forwarding, or the origin's for its verdict. Times are by the origin's clock.

#include "common/delivery/handover.hpp"
#include "common/records/ledger.hpp"
#include "common/server/database/transaction.hpp"

namespace foldpost::result_queue {

/// `receipt` is our own, and the caller has seen in this transaction that the files are stored.
void add(Transaction& tx, const Parcel& result, const Signed<Receipt>& receipt, Time now);
/// Adds the result that our receipt in `history` is for.
void add_again(Transaction& tx, const TicketHistory& history, const std::string& server);
std::optional<Hash> held_manifest(Transaction& tx, const TicketId& ticket);
/// The names of those that it is held without, as they have been exported.
std::vector<std::string> archived_files(Transaction& tx, const TicketId& ticket);

/// The oldest unsettled results of `origin` that are not put off, with our own receipts.
std::vector<Parcel> oldest(Transaction& tx, const std::string& origin, Time now, std::int64_t most,
                           const std::vector<ProjectId>& except = {});
/// It also goes behind every result accepted before `until`.
void put_off(Transaction& tx, const TicketId& ticket, Time until);
void note_check_failure(Transaction& tx, const TicketId& ticket, const std::string& reason);
/// False if it was settled already.
bool settle(Transaction& tx, const TicketId& ticket, Time now);
/// Forgets a result whose files are gone.
void drop(Transaction& tx, const Parcel& result);

/// A batch of those that still have their files, with their manifests.
std::vector<std::tuple<TicketId, Hash>> settled_before(Transaction& tx, const std::string& origin,
                                                       Time moment);
struct Settled {
  TicketId ticket;
  Hash manifest;
  Time at;
  bool is_in_trajectory = false;
};
/// The first few of those that still have their files, and all that share the last one's time.
std::vector<Settled> settled_between(Transaction& tx, const std::string& origin, Time after,
                                     Time before);
void queue_again(Transaction& tx, const TicketId& ticket);
/// Gives up a settled result's files.
void release(Transaction& tx, const TicketId& ticket, const std::vector<FileRef>& files, Time now);
/// False if it was archived already.
bool archive_file(Transaction& tx, const TicketId& ticket, const std::string& name);

std::int64_t count_all(Transaction& tx);
std::int64_t count_waiting(Transaction& tx);

/// The results whose latest check gave no answer.
struct Unchecked {
  std::int64_t results = 0;
  /// Of one of them.
  std::optional<std::string> reason;
};
Unchecked unchecked(Transaction& tx);

struct Backlog {
  std::int64_t results = 0;
  std::optional<Time> since;
};
/// Without those of a retired origin, which wait for ever.
Backlog backlog(Transaction& tx, const Directory& directory);
/// On an origin: the forwards that wait for their first check.
std::int64_t count_forwards_waiting(Transaction& tx, const std::string& origin);

/// Completes the migration to schema 3, which began to list files' owners.
void claim_all_files(Transaction& tx);

}  // namespace foldpost::result_queue
