#include "work_server/steering/change_records.hpp"

#include "common/crypto/random.hpp"
#include "common/server/intake/result_queue.hpp"
#include "work_server/issuing/drains.hpp"
#include "work_server/projects/trajectories.hpp"
#include "work_server/scheduling/groups.hpp"

namespace foldpost {
namespace {

/// Far less than a page of the journal may hold.
constexpr std::size_t kBytesOfListInRecord = 128 * kKiB;

/// Moves the items from `next` on to `part`, until it has enough.
template <class T>
void take_some(std::vector<T>& all, std::size_t& next, std::vector<T>& part, std::size_t& bytes) {
  for (; next < all.size() && bytes < kBytesOfListInRecord; ++next) {
    bytes += encode(all[next]).size();
    part.push_back(std::move(all[next]));
  }
}

/// Every group is made before any is given a parent.
std::vector<GroupEdit> edits_that_make(const BudgetTree& tree) {
  std::vector<GroupEdit> edits;
  for (const Group& group : tree.groups()) edits.emplace_back(group.name, GroupChange());
  for (const Group& group : tree.groups()) {
    edits.emplace_back(group.name, GroupChange{.parent = group.parent,
                                               .shares = group.shares,
                                               .floor = group.floor,
                                               .cap = group.cap});
  }
  return edits;
}

}  // namespace

std::vector<Hash> record_change(Transaction& tx, const Identity& self, Journal& journal,
                                StaffChange change) {
  auto groups = std::exchange(change.groups, {});
  auto runs = std::exchange(change.runs, {});
  auto edits = std::exchange(change.trajectories, {});
  auto drained = std::exchange(change.drains, {});
  auto archived = std::exchange(change.archived, {});
  std::array<std::size_t, 5> next{};
  std::vector<Hash> hashes;
  for (std::size_t bytes = kBytesOfListInRecord; bytes >= kBytesOfListInRecord;
       change = {.project = change.project}) {
    bytes = 0;
    take_some(groups, next[0], change.groups, bytes);
    take_some(runs, next[1], change.runs, bytes);
    take_some(edits, next[2], change.trajectories, bytes);
    take_some(drained, next[3], change.drains, bytes);
    take_some(archived, next[4], change.archived, bytes);
    change.origin = self.name;
    change.id = random_id<RequestId>();
    change.inputs = change.new_files();
    const auto record = Signed<StaffChange>::sign(change, self.key);
    journal.append_change(tx, record.envelope());
    hashes.push_back(record.hash());
  }
  return hashes;
}

bool has_unrecorded_changes(Transaction& tx) {
  return tx.value<bool>("SELECT EXISTS (SELECT FROM unrecorded_changes)");
}

void forget_unrecorded_changes(Transaction& tx) {
  tx.execute("DELETE FROM unrecorded_changes");
}

void record_earlier_changes(Transaction& tx, const Identity& self, Journal& journal) {
  if (!has_unrecorded_changes(tx)) return;
  forget_unrecorded_changes(tx);
  StaffChange of_server{.groups = edits_that_make(groups::load(tx))};
  for (auto& [host, device, reason] : drains::by_staff(tx)) {
    of_server.drains.push_back({.host = host,
                                .device = device.empty() ? std::nullopt : std::optional(device),
                                .reason = reason});
  }
  result_queue::for_each_archived(
      tx, [&](ResultFile file) { of_server.archived.push_back(std::move(file)); });
  record_change(tx, self, journal, std::move(of_server));
  for (const auto& [id, name] : projects::list(tx)) {
    record_change(tx, self, journal,
                  {.project = id,
                   .added_at = projects::added_at(tx, id),
                   .settings = projects::settings(tx, id),
                   .runs = projects::runs_as_new(tx, id),
                   .trajectories = trajectory_edits::those_in_force(tx, id)});
  }
}

}  // namespace foldpost
