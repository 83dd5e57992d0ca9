#include "common/server/stats/roster.hpp"

#include <strings.h>

namespace foldpost::stats {
namespace {

bool is_listed_before(const std::string& name, const std::string& other) {
  const int order = strcasecmp(name.c_str(), other.c_str());
  return order != 0 ? order < 0 : name < other;
}

}  // namespace

std::int64_t Member::points_in(Days days) const {
  std::int64_t sum = 0;
  for (const auto& [day, points] : recent) sum += days.contain(day) ? points : 0;
  return sum;
}

Roster::Roster(std::vector<Member> members) : members_(std::move(members)) {
  std::ranges::sort(members_, is_listed_before, &Member::name);
}

std::vector<Member>::iterator Roster::place_of(const std::string& name) {
  return std::ranges::lower_bound(members_, name, is_listed_before, &Member::name);
}

void Roster::set(const std::vector<Stint>& stints) {
  std::vector<Member> joined;
  bool has_any_left = false;
  for (const Stint& stint : stints) {
    const auto known = place_of(stint.name);
    Member& member = known != members_.end() && known->name == stint.name
                         ? *known
                         : joined.emplace_back(stint.name);
    member.score = stint.score;
    member.first_at = stint.first_at;
    member.last_at = stint.last_at;
    has_any_left |= stint.score.units == 0;
  }
  std::ranges::sort(joined, is_listed_before, &Member::name);
  const auto first_joined = members_.insert_range(members_.end(), joined | std::views::as_rvalue);
  std::ranges::inplace_merge(members_, first_joined, is_listed_before, &Member::name);
  if (has_any_left)
    std::erase_if(members_, [](const Member& member) { return member.score.units == 0; });
}

void Roster::add_points(const std::string& name, Day day, std::int64_t points, Day first_kept) {
  const auto member = place_of(name);
  if (member == members_.end() || member->name != name) return;
  auto& recent = member->recent;
  const auto same = std::ranges::find(recent, day, &std::pair<Day, std::int64_t>::first);
  if (same == recent.end()) {
    recent.emplace_back(day, points);
  } else {
    same->second += points;
  }
  std::erase_if(recent, [&](const auto& each) { return each.first < first_kept; });
}

Roster::Selection Roster::select(const SortKey& key) const {
  Selection selection;
  selection.keyed_.reserve(members_.size());
  for (const Member& member : members_) {
    if (const auto its = key(member)) selection.keyed_.emplace_back(*its, &member);
  }
  return selection;
}

std::vector<Member> Roster::Selection::take(std::int64_t first, std::int64_t count) {
  const auto from = keyed_.begin() + std::min(first, size());
  const auto until = keyed_.begin() + std::min(first + count, size());
  std::ranges::nth_element(keyed_, until);
  std::nth_element(keyed_.begin(), from, until);
  std::sort(from, until);
  return {std::from_range,
          std::ranges::subrange(from, until) |
              std::views::transform([](const auto& each) { return *each.second; })};
}

}  // namespace foldpost::stats
