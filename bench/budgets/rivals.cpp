#include "bench/budgets/rivals.hpp"

namespace foldpost::bench {
namespace {

/// The lowest goes first. Empty if the group may have no more.
std::optional<double> place_of(Policy policy, const Scheduler& scheduler,
                               const AccountBook& account, double share) {
  if (policy == Policy::priority) return -share;
  if (policy == Policy::window)
    return scheduler.books.window().total(account.name).computed() / share;
  const double quota = share * scheduler.fleet.census().capacity;
  return account.rate < quota ? std::optional(account.rate / quota) : std::nullopt;
}

}  // namespace

simulation::Rival rival_for(Policy policy, const std::vector<Group>& groups) {
  if (policy == Policy::foldpost) return {};
  const BudgetTree tree(groups);
  std::vector<double> demand;
  demand.reserve(tree.size());
  for (std::size_t group = 0; group < tree.size(); ++group)
    demand.push_back(tree.is_leaf(group) ? 1 : 0);

  return [policy, shares = tree.share_out(demand, 1, 1)](const Scheduler& scheduler) {
    ProjectBook* best = nullptr;
    std::pair<Lane, double> best_place;
    for (ProjectBook* project : scheduler.books.projects()) {
      if (project->ready == 0 || scheduler.books.capped_by(*project) != nullptr) continue;
      const auto place =
          project->lane != Lane::budgeted
              ? 0.0
              : place_of(policy, scheduler, scheduler.books.accounts()[project->account],
                         shares[project->account]);
      if (!place || (best != nullptr && std::pair(project->lane, *place) >= best_place)) continue;
      best = project;
      best_place = {project->lane, *place};
    }
    return best;
  };
}

}  // namespace foldpost::bench
