#include "work_server/scheduling/shortlists.hpp"

#include <ranges>

#include "work_server/projects/projects.hpp"

namespace foldpost {
namespace {

using trajectories::Head;

constexpr std::int64_t kLength = 32;

}  // namespace

std::optional<Shortlists::Next> Shortlists::next(Transaction& tx, const ProjectId& project,
                                                 bool reissue) {
  const std::scoped_lock lock(mutex_);
  if (!lists_.contains(project) || lists_[project].reissue != reissue) {
    lists_.erase(project);
    auto heads = trajectories::next_ready(tx, project, reissue, kLength);
    if (heads.empty()) return std::nullopt;
    auto runs = projects::runs_numbered(
        tx, project, heads | std::views::transform(&Head::run) | std::ranges::to<std::vector>());
    lists_[project] = {.reissue = reissue, .heads = std::move(heads), .runs = std::move(runs)};
  }
  const List& list = lists_[project];
  return Next{.head = list.heads.front(), .run = list.runs.at(list.heads.front().run)};
}

void Shortlists::note_taken(const Unit& unit) {
  const std::scoped_lock lock(mutex_);
  const auto list = lists_.find(unit.project);
  if (list == lists_.end()) return;
  std::erase_if(list->second.heads,
                [&](const Head& head) { return head.run == unit.run && head.clone == unit.clone; });
  if (list->second.heads.empty()) lists_.erase(list);
}

void Shortlists::note_freed(const Unit& unit, std::int64_t step) {
  const std::scoped_lock lock(mutex_);
  const auto list = lists_.find(unit.project);
  if (list == lists_.end()) return;
  const Head& last = list->second.heads.back();
  if (std::tie(step, unit.run, unit.clone) <= std::tie(last.step, last.run, last.clone))
    lists_.erase(list);
}

void Shortlists::forget(const ProjectId& project) {
  const std::scoped_lock lock(mutex_);
  lists_.erase(project);
}

}  // namespace foldpost
