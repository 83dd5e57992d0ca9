#include "common/server/pruning/pruner.hpp"

#include <spdlog/spdlog.h>

#include "common/server/intake/result_queue.hpp"
#include "common/server/journal/donor_names.hpp"
#include "common/server/journal/registers.hpp"
#include "common/server/stats/tallies.hpp"
#include "common/server/store/file_owners.hpp"

namespace foldpost {
namespace {

constexpr Duration kLookForSealsEvery = 1s;

std::int64_t count_losses(const Segment& segment, const std::string& server) {
  std::int64_t losses = 0;
  for (const TicketRecords& its : std::views::values(segment)) {
    losses += std::ranges::count_if(its.records, [&](const Envelope& record) {
      return record.holds<Loss>() && record.peek<Loss>().server == server;
    });
  }
  return losses;
}

}  // namespace

void Pruner::prune(Transaction& tx, const seals::Listed& listed, const Segment& local,
                   const Segment& sealed) const {
  const auto ids = ids_of(local);
  role.prune(tx, listed, local, sealed);
  const std::int64_t accepted = result_queue::seal(tx, local);
  result_queue::forget_archived(tx, ids_of(sealed));
  if (!listed.points) {
    const auto credits = stats::credits_of(sealed);
    stats::seal_credits(tx, ids, credits);
    seals::note_counted(tx, listed.position, stats::sum_points(credits));
  }
  journal.remove(tx, ids);
  seals::note_pruned(tx, listed.position, accepted, count_losses(sealed, self.name));
  tx.commit_next();
  tx.after_commit([seal = listed.seal] {
    spdlog::info("pruned {} that {} issued in the week before {}", count_of(seal.tickets, "ticket"),
                 seal.origin, describe(end_of_week(seal.week)));
  });
}

Segment Pruner::read_segment(const seals::Listed& listed) const {
  const Seal& seal = listed.seal;
  Segment segment = *segments.open(seal);
  // An origin that was restored while its peers were away may have sealed some tickets twice.
  for (const seals::Listed& other : database.read_blocking([&](Transaction& tx) {
         return seals::overlapping(tx, seal.origin, seal.week, seal.first, seal.last);
       })) {
    if (!other.is_pruned) continue;
    for (const TicketId& id : ids_of(*segments.open(other.seal))) segment.erase(id);
  }
  return segment;
}

void Pruner::fetch_names(const Seal& seal, const Segment& segment,
                         const std::stop_token& stop) const {
  std::map<std::string, PublicKey> lacking;
  for (const TicketRecords& its : std::views::values(segment)) {
    if (const Ticket ticket = its.ticket(); is_alias(ticket.name))
      lacking[ticket.name] = ticket.donor;
  }
  const auto aliases = [&] { return std::vector(std::from_range, std::views::keys(lacking)); };
  database.query_blocking([&](Transaction& tx) {
    for (const DonorName& known : donor_names::find(tx, aliases())) lacking.erase(known.alias());
    std::erase_if(lacking,
                  [&](const auto& each) { return registers::flags(tx, each.second).is_erased(); });
  });
  // If one of them is down, the seal waits: its credit would otherwise be Anonymous for good.
  for (const std::string& keeper : segment_keepers(*self.directory.current(), seal.origin)) {
    if (lacking.empty() || keeper == self.name) continue;
    const auto found = self.link_to(keeper, stop)
                           .post<NameList>(route::kNames, NameQuery{.aliases = aliases()}, kMiB);
    database.transact_blocking([&](Transaction& tx) { donor_names::add(tx, found.names); });
    for (const DonorName& name : found.names) lacking.erase(name.alias());
  }
}

bool Pruner::take_next_seal(const std::stop_token& stop) const {
  const Week last_to_prune = last_week_before(clock.now(), history);
  Segment local;
  const auto listed = database.read_blocking([&](Transaction& tx) -> std::optional<seals::Listed> {
    auto due = seals::next_due(tx, last_to_prune, clock.now());
    if (!due || !role.has_read_to(tx, due->position)) return std::nullopt;
    const Seal& seal = due->seal;
    local = journal_table::about_each(
        tx, journal_table::ids_in_week(tx, seal.origin, seal.week, seal.first, seal.last, {}));
    return due;
  });
  if (!listed) return false;
  const Seal& seal = listed->seal;
  // Our own seal waits here only if we had lost it, and then we need all that its segment says.
  const bool is_own = seal.origin == self.name;
  const bool agrees = !is_own && (listed->points || ledger_digest(local) == seal.ledger);
  if (agrees && seal.week > last_to_prune && !listed->points) {
    database.transact_blocking([&](Transaction& tx) { seals::note_checked(tx, listed->position); });
    return true;
  }
  Segment from_segment;
  try {
    if (!agrees) from_segment = read_segment(*listed);
    if (!agrees && !listed->points) fetch_names(seal, from_segment, stop);
  } catch (const Error&) {
    database.transact_blocking(
        [&](Transaction& tx) { seals::put_off(tx, listed->position, clock.now()); });
    throw;
  }
  database.transact_blocking([&](Transaction& tx) {
    // After a failover, our database may be an older one.
    const seals::Listed now = seals::get(tx, listed->position);
    if (now.seal.segment.sha256 != seal.segment.sha256 || now.points != listed->points ||
        now.is_pruned)
      return;
    prune(tx, now, local, agrees ? local : from_segment);
  });
  return true;
}

bool Pruner::claim_segments() const {
  const auto directory = self.directory.current();
  std::vector<std::string> servers;
  for (const ServerEntry& server : directory->servers)
    servers.append_range(segment_keepers(*directory, server.name));
  const auto next = database.query_blocking([&](Transaction& tx) {
    const auto [position, before] = tx.rows<std::int64_t, std::vector<std::string>>(
                                          "SELECT position, servers FROM segment_progress")
                                        .at(0);
    return seals::after(tx, before == servers ? position : 0);
  });
  if (next.empty()) return false;
  database.transact_blocking([&](Transaction& tx) {
    for (const seals::Listed& listed : next) {
      const FileRef& file = listed.seal.segment;
      if (!std::ranges::contains(segment_keepers(*directory, listed.seal.origin), self.name) ||
          file_owners::is_owned(tx, file.sha256))
        continue;
      file_owners::claim(tx, file.sha256, {file});
      healer.want(tx, {file});
    }
    tx.execute("UPDATE segment_progress SET position = $1, servers = $2", next.back().position,
               servers);
  });
  return true;
}

void Pruner::run(const std::stop_token& stop) const {
  for (std::string trouble; !stop.stop_requested();) {
    try {
      if (claim_segments() || (peers.agree_that_we_lack_nothing() && take_next_seal(stop)))
        continue;
    } catch (const std::exception& failure) {
      if (std::exchange(trouble, failure.what()) != failure.what() && !stop.stop_requested())
        spdlog::warn("cannot prune old records yet: {}", trouble);
    }
    os::pause_for(kLookForSealsEvery, stop);
  }
}

}  // namespace foldpost
