#include "common/records/chain.hpp"

#include <ranges>

namespace foldpost {
namespace {

constexpr std::string_view kStatePrefix = "stretch-";

void check_offsets(const Stretch& stretch, const Stretch& before, const Manifest& result) {
  for (const auto& [name, offset] : before.offsets) {
    if (!stretch.offsets.contains(name)) throw BadInput("a stretch has no place in the {}", name);
  }
  for (const auto& [name, offset] : stretch.offsets) {
    const auto earlier = before.offsets.find(name);
    require_between("a stretch's place in a file", offset,
                    earlier == before.offsets.end() ? 0 : earlier->second,
                    require_file(result.files, name).size);
  }
}

}  // namespace

void Chain::check(const Ticket& ticket, const Manifest& result) const {
  const std::int64_t first_step = ticket.unit.first_step;
  if (stretches.empty() || stretches.front().first_step != first_step ||
      !stretches.front().offsets.empty())
    throw BadInput("the first stretch does not begin where the unit does");
  std::int64_t end = first_step + result.steps;
  for (const Stretch& stretch : stretches | std::views::reverse) {
    require_between("a stretch's first step", stretch.first_step, first_step, end - 1);
    // OpenMM would choose another in place of 0.
    require_between("a stretch's seed", stretch.seed.value_or(1), 1,
                    std::numeric_limits<int>::max());
    for (const std::int64_t step : stretch.snapshots)
      require_between("the step of a snapshot", step, stretch.first_step + 1, end);
    end = stretch.first_step;
  }
  for (const auto [before, stretch] : stretches | std::views::pairwise) {
    require_between("the size of a stretch's state", stretch.start.value_or(FileRef()).size, 1,
                    ticket.limits.max_state_bytes);
    check_offsets(stretch, before, result);
  }
}

std::string stretch_state_name(const Hash& state) {
  return fmt::format("{}{}", kStatePrefix, state);
}

bool is_stretch_state_name(std::string_view name) {
  return name.starts_with(kStatePrefix);
}

Replay replay_of(const Hash& kind, std::span<const Stretch> stretches) {
  Replay replay{.kind = kind, .stretches = {std::from_range, stretches}};
  for (Stretch& stretch : replay.stretches) {
    stretch.start.reset();
    stretch.offsets.clear();
  }
  return replay;
}

}  // namespace foldpost
