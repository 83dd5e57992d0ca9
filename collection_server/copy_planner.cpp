#include "collection_server/copy_planner.hpp"

#include <spdlog/spdlog.h>

#include "collection_server/second_copies.hpp"
#include "common/delivery/second_copy.hpp"
#include "common/server/intake/result_queue.hpp"
#include "common/server/store/file_owners.hpp"
#include "common/server/store/removed_projects.hpp"

namespace foldpost {
namespace {

constexpr std::int64_t kEntriesInPlan = 400;
constexpr Duration kPauseBetweenPlans = 100ms;
/// A collector gives each one whose turn is before its own this long to fetch a result.
constexpr Duration kTurnToCopy = 30s;

std::vector<std::string> active_collectors(const Directory& directory) {
  std::vector<std::string> names;
  for (const ServerEntry& server : directory.servers) {
    if (server.role == Role::collect && !server.retired()) names.push_back(server.name);
  }
  return names;
}

bool bears_on_copies(const journal_table::Heading& entry) {
  return entry.type == Envelope::payload_type(Receipt::kRecord) ||
         entry.type == Envelope::payload_type(Verdict::kRecord) ||
         entry.type == Envelope::payload_type(Loss::kRecord);
}

}  // namespace

std::optional<Transaction::Work> CopyPlanner::plan_for(Transaction& tx,
                                                       const TicketHistory& history) const {
  if (!history.ticket) return std::nullopt;
  const std::string& name = parts_.self.name;
  const TicketId id = history.ticket->record.id;
  const std::string origin = history.ticket->record.origin;
  const auto directory = parts_.self.directory.current();
  const auto* own = history.receipt_by(name);
  const auto* taken = history.receipt_by(origin);
  const bool is_removed = removed_projects::has(tx, history.ticket->record.unit.project);
  if (taken != nullptr && is_removed)
    return [=](Transaction& write) { second_copies::make_spare(write, origin, id); };
  if (taken != nullptr && should_keep_copy(history, name, *directory)) {
    auto others = collectors_of(*directory, origin);
    std::erase_if(others,
                  [&](const auto& other) { return !parts_.peers.contact(other).reachable; });
    const std::int64_t turn = own != nullptr ? 0 : turn_to_copy(id, name, others);
    const Time not_before = turn == 0 ? Time() : parts_.clock.now() + (turn * kTurnToCopy);
    return [=, receipt = taken->record](Transaction& write) {
      second_copies::want(write, origin, receipt, not_before);
    };
  }
  const auto held = own != nullptr ? result_queue::held_manifest(tx, id) : std::nullopt;
  // What an origin has given up as lost may be the only copy of a good result.
  if (held && history.was_of_no_use(*held) && !history.lost_by(origin))
    return [=](Transaction& write) { second_copies::make_spare(write, origin, id); };
  if (taken == nullptr) return std::nullopt;
  return [=](Transaction& write) { second_copies::stop_wanting(write, id); };
}

std::vector<Transaction::Work> CopyPlanner::plans_for(Transaction& tx,
                                                      const std::vector<TicketId>& tickets) const {
  std::vector<Transaction::Work> plans;
  if (tickets.empty()) return plans;
  for (const auto& [id, history] : journal_table::histories(tx, tickets)) {
    if (auto plan = plan_for(tx, history)) plans.push_back(*std::move(plan));
  }
  return plans;
}

void CopyPlanner::plan_for_seal(const seals::Listed& listed,
                                std::vector<Transaction::Work>& plans) const {
  // Unless it came with a snapshot, or the journal is being read again, its tickets were just read.
  if (listed.points &&
      std::ranges::contains(collectors_of(*parts_.self.directory.current(), listed.seal.origin),
                            parts_.self.name))
    plans.emplace_back([listed](Transaction& write) { sealed_copies::want(write, listed); });
}

void CopyPlanner::remove_project(const std::string& origin, const ProjectId& project) const {
  constexpr int kCopiesInStep = 100;
  parts_.database.transact_blocking([&](Transaction& tx) {
    removed_projects::add(tx, project);
    sealed_copies::look_again(tx, origin);
  });
  const auto tickets = parts_.database.read_blocking(
      [&](Transaction& tx) { return second_copies::of_project(tx, origin, project); });
  for (const auto some : tickets | std::views::chunk(kCopiesInStep)) {
    parts_.database.transact_blocking([&](Transaction& tx) {
      for (const TicketId& ticket : some) second_copies::make_spare(tx, origin, ticket);
    });
  }
  removed_projects::finish(parts_.database, parts_.blobs, project);
}

void CopyPlanner::take_change(const ChangeHeading& change) const {
  const auto directory = parts_.self.directory.current();
  if (!std::ranges::contains(collectors_of(*directory, change.origin), parts_.self.name)) return;
  std::vector<FileRef> gone;
  parts_.database.transact_blocking([&](Transaction& tx) {
    if (change.project) file_owners::claim(tx, *change.project, change.inputs);
    healer_.want(tx, change.inputs);
    if (change.backed_up_to) sealed_copies::make_spare(tx, change.origin, *change.backed_up_to);
    for (const ResultFile& file : change.archived) {
      if (const auto archived = result_queue::archive(tx, change, file)) gone.push_back(*archived);
    }
  });
  if (!gone.empty()) file_owners::remove_unowned(parts_.database, parts_.blobs, gone);
  if (change.project && change.removes_project.value_or(false))
    remove_project(change.origin, *change.project);
  for (bool has_more = change.backed_up_to.has_value(); has_more;) {
    has_more = parts_.database.transact_blocking([&](Transaction& tx) {
      return second_copies::make_some_spare(tx, change.origin,
                                            change.backed_up_to.value_or(Time()));
    });
  }
}

bool CopyPlanner::read_on() {
  const auto collectors = active_collectors(*parts_.self.directory.current());
  Progress saved;
  std::int64_t reached = 0;
  std::vector<Transaction::Work> plans;
  std::optional<ChangeHeading> change;
  parts_.database.read_blocking([&](Transaction& tx) {
    std::tie(saved.position, saved.collectors) =
        tx.rows<std::int64_t, std::vector<std::string>>(
              "SELECT position, collectors FROM copy_progress")
            .at(0);
    // A collector that has been retired took its copies with it.
    const bool has_lost_one = std::ranges::any_of(saved.collectors, [&](const auto& name) {
      return !std::ranges::contains(collectors, name);
    });
    reached = has_lost_one ? 0 : saved.position;
    const auto entries = journal_table::headings_after(tx, reached, kEntriesInPlan);
    is_nearly_done_ = std::ssize(entries) < kEntriesInPlan || (is_nearly_done_ && !has_lost_one);
    std::vector<TicketId> tickets;
    for (const auto& entry : entries) {
      reached = entry.position;
      if (entry.ticket && bears_on_copies(entry)) tickets.push_back(*entry.ticket);
      if (entry.type == Envelope::payload_type(Seal::kRecord))
        plan_for_seal(seals::get(tx, entry.position), plans);
      if (entry.type != Envelope::payload_type(ChangeHeading::kRecord)) continue;
      change = journal_table::get(tx, entry.hash).peek<ChangeHeading>();
      break;
    }
    plans.append_range(plans_for(tx, tickets));
  });
  if (reached == saved.position && collectors == saved.collectors) return false;

  const auto save = [&](std::int64_t position) {
    parts_.database.transact_blocking([&](Transaction& tx) {
      for (const auto& plan : std::exchange(plans, {})) plan(tx);
      tx.execute("UPDATE copy_progress SET position = $1, collectors = $2", position, collectors);
    });
  };
  if (change) {
    save(reached - 1);
    take_change(*change);
  }
  save(reached);
  planned_.raise();
  return change || reached - saved.position >= kEntriesInPlan || reached < saved.position;
}

void CopyPlanner::run(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    const auto seen = parts_.journal.grew().mark();
    try {
      if (read_on()) continue;
    } catch (const std::exception& failure) {
      spdlog::error("cannot work out which copies to keep: {}", failure.what());
      os::pause_for(1s, stop);
    }
    os::pause_for(kPauseBetweenPlans, stop);
    parts_.journal.grew().wait(seen, 3s, stop);
  }
}

}  // namespace foldpost
