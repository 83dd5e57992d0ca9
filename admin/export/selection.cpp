#include "admin/export/selection.hpp"

#include <fmt/ranges.h>
#include <ranges>

namespace foldpost {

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

void keep_only(std::vector<TrajectoryStatus>& trajectories,
               const std::optional<std::string>& list) {
  if (!list) return;
  std::map<std::vector<std::int64_t>, bool> found;
  for (const std::string& each : split(*list, ", "))
    found[parse_place(each, "RUN or RUN/CLONE", 1, 2)];
  std::erase_if(trajectories, [&](const TrajectoryStatus& trajectory) {
    bool is_wanted = false;
    for (const auto& place :
         {std::vector{trajectory.run}, std::vector{trajectory.run, trajectory.clone}}) {
      if (found.contains(place)) is_wanted = found[place] = true;
    }
    return !is_wanted;
  });
  for (const auto& [place, is_there] : found) {
    if (!is_there)
      throw BadInput("the project has no {} {}", place.size() == 1 ? "run" : "trajectory",
                     fmt::join(place, "/"));
  }
}

}  // namespace foldpost
