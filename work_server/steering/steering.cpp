#include "work_server/steering/steering.hpp"

#include <spdlog/spdlog.h>

#include "common/delivery/second_copy.hpp"
#include "work_server/steering/change_records.hpp"

namespace foldpost {
namespace {

constexpr Duration kTimeToKeepChange = 30s;
constexpr Duration kPatienceWithCollector = 5s;
constexpr Duration kAskCollectorEvery = 100ms;

}  // namespace

bool Steering::is_kept_by(const std::string& collector, const Hash& record) const {
  ServerLink link({.key = self.key,
                   .directory = self.directory,
                   .options = {.stall_limit = kPatienceWithCollector}},
                  collector, {});
  return decode<ChangeReport>(link.send({.target = fmt::format(route::kChange, record)})).is_kept;
}

Task<> Steering::wait_for_collector(std::vector<Hash> records) const {
  auto collectors = collectors_of(*self.directory.current(), self.name);
  std::erase_if(collectors, [&](const auto& name) { return !peers.contact(name).follows_us; });
  for (const Instant until = clock.steady() + kTimeToKeepChange;
       !collectors.empty() && clock.steady() < until;) {
    const auto seen = peers.called().mark();
    const bool has_failed = co_await workers.run([&] {
      try {
        while (!records.empty() && is_kept_by(collectors.front(), records.back()))
          records.pop_back();
        return false;
      } catch (const Error& failure) {
        spdlog::warn("cannot tell whether {} has the latest change: {}", collectors.front(),
                     failure.what());
        return true;
      }
    });
    if (records.empty()) co_return;
    if (has_failed) collectors.erase(collectors.begin());
    co_await net::wait_for(peers.called(), seen, kAskCollectorEvery);
  }
  if (!collectors_of(*self.directory.current(), self.name).empty())
    spdlog::warn("no collector has the latest change yet, so only this disk has it");
}

Task<std::optional<ProjectId>> Steering::make(const StaffMember& member,
                                              std::function<Decision(Transaction&)> decide) const {
  std::optional<ProjectId> project;
  auto records = co_await database.transact([&](Transaction& tx) {
    record_earlier_changes(tx, self, journal);
    auto [action, change] = decide(tx);
    change.origin = self.name;
    effects.apply(tx, change);
    change.by = member.record(tx, action);
    project = change.project;
    return record_change(tx, self, journal, std::move(change));
  });
  const ProjectId id = project.value_or(ProjectId());
  bool has_more = co_await database.query(
      [&](Transaction& tx) { return trajectory_edits::are_pending(tx, id); });
  while (has_more) {
    has_more = co_await database.transact(
        [&](Transaction& tx) { return effects.edit_some_trajectories(tx, id); });
  }
  co_await wait_for_collector(std::move(records));
  co_return project;
}

void Steering::finish_all(const std::stop_token& stop) const {
  if (database.query_blocking(has_unrecorded_changes))
    database.transact_blocking([&](Transaction& tx) { record_earlier_changes(tx, self, journal); });
  for (const ProjectId& id : database.query_blocking(trajectory_edits::projects_pending)) {
    const auto edit_some = [&](Transaction& tx) { return effects.edit_some_trajectories(tx, id); };
    for (bool has_more = true; has_more && !stop.stop_requested();)
      has_more = database.transact_blocking(edit_some);
  }
}

}  // namespace foldpost
