#pragma once

// The results whose files this server has. Until it is settled, a result waits in a queue: a
// collector's for forwarding, or the origin's for its verdict. Times are by the origin's clock.

#include "common/delivery/handover.hpp"
#include "common/records/seal.hpp"
#include "common/server/database/transaction.hpp"

namespace foldpost::result_queue {

/// `receipt` is our own, and the caller has seen in this transaction that `files` are stored.
void add(Transaction& tx, const Ticket& ticket, const std::vector<FileRef>& files,
         const Signed<Receipt>& receipt, bool is_forwarded, Time now);
/// Adds the result that our receipt is for, without its archived files.
void add_again(Transaction& tx, const Ticket& ticket, const Signed<Receipt>& own);
std::optional<Hash> held_manifest(Transaction& tx, const TicketId& ticket);
/// The names of those that it is held without, as they have been exported.
std::vector<std::string> archived_files(Transaction& tx, const TicketId& ticket);
/// The others.
std::vector<FileRef> files_to_hold(Transaction& tx, const Hash& manifest);
/// Its other files count as archived.
void note_only_state_came(Transaction& tx, const Manifest& manifest);

/// The oldest unsettled results of `origin` that are not put off, with our own receipts.
std::vector<Parcel> oldest(Transaction& tx, const std::string& origin, Time now, std::int64_t most);
struct Unjudged {
  TicketId ticket;
  ProjectId project;
};
/// On the origin: up to `most` of each project's that are not put off, and not among `except`.
/// Those that a trajectory waits for come first, and then the oldest.
std::vector<Unjudged> next_of_each_project(Transaction& tx, Time now, std::int64_t most,
                                           const std::vector<TicketId>& except);
/// In the same order, with our own receipts. Leaves out any that is settled.
std::vector<Parcel> unsettled(Transaction& tx, const std::vector<TicketId>& tickets);
/// It also goes behind every result accepted before `until`.
void put_off(Transaction& tx, const TicketId& ticket, Time until);
void note_check_failure(Transaction& tx, const TicketId& ticket, const std::string& reason);
/// False if it was settled already.
bool settle(Transaction& tx, const TicketId& ticket, Time now);
/// Also false while recovery has yet to deal with any returned ticket of its trajectory.
bool settle_unless_recovering(Transaction& tx, const Ticket& ticket, Time now);
/// For a result that has become of no use, so that clean-up looks at it again.
void settle_again(Transaction& tx, const TicketId& ticket, Time now);
/// Forgets a result whose files are gone.
void drop(Transaction& tx, const Parcel& result);

struct Settled {
  TicketId ticket;
  Hash manifest;
  Time at;
  bool is_in_trajectory = false;
};
/// The first few of those that still have their files, and all that share the last one's time.
std::vector<Settled> settled_between(Transaction& tx, const std::string& origin, Time after,
                                     Time before);
/// Settles a result, and gives up its files.
void release(Transaction& tx, const TicketId& ticket, const std::vector<FileRef>& files, Time now);
/// Gives up one file of a used result, and gives that file. Empty if that was done before.
std::optional<FileRef> archive(Transaction& tx, const ChangeHeading& change,
                               const ResultFile& file);
/// Forgets these tickets' results, but keeps their files. Gives how many were no second copies.
std::int64_t seal(Transaction& tx, const Segment& tickets);
void forget_archived(Transaction& tx, const std::vector<TicketId>& tickets);
void for_each_archived(Transaction& tx, const std::function<void(ResultFile)>& visit);

/// Without the second copies, and without those that are sealed.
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
/// Completes the migration to schema 17, which began to count results' bytes.
void measure_all(Transaction& tx);

}  // namespace foldpost::result_queue
