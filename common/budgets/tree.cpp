#include "common/budgets/tree.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <set>

namespace foldpost {
namespace {

void check_names(const std::vector<Group>& groups) {
  std::set<std::string> names;
  for (const Group& group : groups) {
    check_group(group);
    if (!names.insert(group.name).second) throw BadInput("{} is listed twice", group.name);
  }
  for (const Group& group : groups) {
    if (group.parent && !names.contains(*group.parent)) {
      throw BadInput("there is no group {} to put {} in: make it first", *group.parent, group.name);
    }
  }
}

}  // namespace

std::vector<double> water_fill(std::span<const Claim> claims, double capacity) {
  std::vector<double> given;
  double shares = 0;
  for (const Claim& claim : claims) {
    given.push_back(std::min(claim.floor, claim.demand));
    shares += claim.shares;
  }
  const double floors = std::reduce(given.begin(), given.end());
  if (floors > capacity) {
    for (double& each : given) each = each * capacity / floors;
    return given;
  }

  auto order = std::views::iota(0UZ, claims.size()) | std::ranges::to<std::vector>();
  std::ranges::sort(order, {}, [&](std::size_t at) {
    return (claims[at].demand - given[at]) / claims[at].shares;
  });
  for (double left = capacity - floors; const std::size_t at : order) {
    const Claim& claim = claims[at];
    const double more =
        std::min(claim.demand - given[at], left * claim.shares / std::max(shares, claim.shares));
    given[at] += more;
    left = std::max(left - more, 0.0);
    shares -= claim.shares;
  }
  return given;
}

BudgetTree::BudgetTree(std::vector<Group> groups) {
  check_names(groups);
  std::ranges::sort(groups, std::greater(), &Group::name);
  std::map<std::optional<std::string>, std::vector<const Group*>> below;
  for (const Group& group : groups) below[group.parent].push_back(&group);

  for (auto to_visit = below[std::nullopt]; !to_visit.empty();) {
    const Group& group = *to_visit.back();
    to_visit.pop_back();
    to_visit.append_range(below[group.name]);
    const auto above = group.parent ? find(*group.parent) : std::nullopt;
    (above ? children_[*above] : top_).push_back(size());
    places_[group.name] = size();
    parents_.push_back(above);
    children_.emplace_back();
    groups_.push_back(group);
  }
  for (const Group& group : groups) {
    if (find(group.name)) continue;
    throw BadInput("the parents of {} make a circle: no group can be inside itself", group.name);
  }
}

std::optional<std::size_t> BudgetTree::find(const std::string& name) const {
  const auto place = places_.find(name);
  return place == places_.end() ? std::nullopt : std::optional(place->second);
}

std::vector<double> BudgetTree::share_out(std::span<const double> demand, double capacity,
                                          double fleet) const {
  std::vector<Claim> claims(size());
  for (std::size_t group = size(); group-- > 0;) {
    const Group& terms = groups_[group];
    Claim& claim = claims[group];
    claim.shares = terms.shares;
    claim.demand += demand[group];
    claim.demand = std::min(claim.demand, terms.cap.of(fleet).value_or(claim.demand));
    // A subgroup's floor holds even where its parent has none.
    claim.floor = std::min(std::max(claim.floor, terms.floor.of(fleet).value_or(0)), claim.demand);
    if (const auto above = parent(group)) {
      claims[*above].demand += claim.demand;
      claims[*above].floor += claim.floor;
    }
  }

  // A group's entry is its whole allotment, until that is divided and its own projects' is left.
  std::vector<double> owed(size());
  const auto divide = [&](double allotment, const auto& subgroups, double own_demand) {
    std::vector<Claim> rivals;
    rivals.reserve(subgroups.size() + 1);
    for (const std::size_t group : subgroups) rivals.push_back(claims[group]);
    rivals.push_back({.demand = own_demand});
    const auto given = water_fill(rivals, allotment);
    for (const auto& [group, amount] : std::views::zip(subgroups, given)) owed[group] = amount;
    return given.back();
  };
  divide(capacity, top_, 0);
  for (std::size_t group = 0; group < size(); ++group) {
    if (!is_leaf(group)) owed[group] = divide(owed[group], children_[group], demand[group]);
  }
  return owed;
}

}  // namespace foldpost
