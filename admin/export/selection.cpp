#include "admin/export/selection.hpp"

#include <fmt/ranges.h>
#include <ranges>
#include <set>

#include "admin/reports/progress_line.hpp"

namespace foldpost {
namespace {

/// A run and a clone, a run, or the whole project.
using Place = std::vector<std::int64_t>;

TrajectoryList list_under(StaffClient& server, const std::string& project, const Place& place,
                          std::optional<Time> since) {
  TrajectoryList all;
  Place next = place;
  for (next.resize(2);;) {
    const TrajectoryList page = server.trajectories(project, next[0], next[1], since);
    if (!all.listed_at) all.listed_at = page.listed_at;
    if (page.trajectories.empty()) return all;
    for (const TrajectoryStatus& each : page.trajectories) {
      next = {each.run, each.clone};
      if (!std::equal(place.begin(), place.end(), next.begin())) return all;
      all.trajectories.push_back(each);
    }
    ++next[1];
  }
}

}  // namespace

std::vector<std::int64_t> parse_place(std::string_view text, std::string_view form,
                                      std::size_t least, std::size_t most) {
  constexpr std::array<std::string_view, 3> kWords{"run", "clone", "gen"};
  const auto parts = split(lower_case(text), "/");
  std::vector<std::int64_t> numbers;
  for (const auto& [part, word] : std::views::zip(parts, kWords)) {
    const std::string digits = part.substr(part.starts_with(word) ? word.size() : 0);
    if (digits.empty() || digits.find_first_not_of("0123456789") != std::string::npos) break;
    numbers.push_back(parse_integer(word, digits));
  }
  if (numbers.size() != parts.size() || numbers.size() < least || numbers.size() > most) {
    throw BadInput("'{}' is not of the form {}, with each a number from 0", printable(text, 80),
                   form);
  }
  return numbers;
}

TrajectoryList list_trajectories(StaffClient& server, const std::string& project,
                                 const std::optional<std::string>& only,
                                 std::optional<Time> since) {
  const ProgressLine progress("Listing the trajectories");
  if (!only) return list_under(server, project, {}, since);
  std::set<Place> places;
  for (const std::string& each : split(*only, ", "))
    places.insert(parse_place(each, "RUN or RUN/CLONE", 1, 2));
  TrajectoryList all;
  for (const Place& place : places) {
    const auto found = list_under(server, project, place, std::nullopt).trajectories;
    if (found.empty()) {
      throw BadInput("the project has no {} {}", place.size() == 1 ? "run" : "trajectory",
                     fmt::join(place, "/"));
    }
    if (place.size() == 1 || !places.contains({place.front()}))
      all.trajectories.append_range(found);
  }
  return all;
}

}  // namespace foldpost
