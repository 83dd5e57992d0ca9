#include "work_server/publishing/note_contents.hpp"

namespace foldpost {
namespace {

constexpr Duration kLongestBetweenNotes = 6h;

ProjectStage stage_of(const ProjectStatus& status, bool is_held) {
  if (status.complete) return ProjectStage::complete;
  if (status.settings.state == ProjectState::paused) return ProjectStage::paused;
  if (status.settings.state == ProjectState::stopped) return ProjectStage::stopped;
  return is_held ? ProjectStage::held : ProjectStage::running;
}

UnitTerms unit_terms_of(const ProjectStatus& status) {
  const ProjectSettings& settings = status.settings;
  return {
      .atoms = std::ranges::max(status.runs | std::views::transform(&RunFacts::atoms)),
      .steps = settings.steps,
      .points = settings.credit,
      .time = from_seconds(status.step_cost_s.value_or(0) * static_cast<double>(settings.steps)),
      .deadline = settings.deadline};
}

/// The same note, as of a later time.
ProjectNote carried_to(ProjectNote note, Time now) {
  const auto day_of = [](Time time) { return std::chrono::floor<std::chrono::days>(time); };
  const Time noted_at = std::max<Time>(now, note.noted_at + 1ms);
  if (note.details) {
    auto& progress = note.details->progress;
    auto& days = progress.earlier_days;
    const std::int64_t passed = (day_of(noted_at) - day_of(note.noted_at)).count();
    days.insert(days.end(), std::min(passed, ProjectProgress::kDaysKept), progress.steps_done);
    days.erase(days.begin(), days.end() - std::min(std::ssize(days), ProjectProgress::kDaysKept));
  }
  note.noted_at = noted_at;
  return note;
}

bool differ_by_a_tenth(std::int64_t figure, std::int64_t before) {
  return 10 * std::abs(figure - before) > before;
}

}  // namespace

ProjectNote next_note(const ProjectNote& before, const ProjectStatus& status, Time added_at,
                      bool is_held, Time now) {
  const ProjectSettings& settings = status.settings;
  ProjectNote note = carried_to(before, now);
  const ProjectDetails earlier = note.details.value_or(ProjectDetails());
  note.description = settings.description;
  note.cause = settings.cause;
  note.details = {
      .name = status.name,
      .added_at = added_at,
      .group = settings.unbudgeted.value_or(false) ? std::nullopt : std::optional(settings.budget),
      .stage = stage_of(status, is_held),
      .unit = unit_terms_of(status),
      .progress = {.trajectories = status.trajectories,
                   .cut_short = status.trajectories_stopped + status.trajectories_set_aside,
                   .steps_done = status.steps_done,
                   .steps_total = status.steps_total,
                   .ns_total = status.ns_total,
                   .time_left = status.time_left,
                   .earlier_days = earlier.progress.earlier_days},
      .picture = earlier.picture};
  return note;
}

ProjectNote note_of_removal(const ProjectNote& before, const std::string& name, Time now) {
  ProjectNote note = carried_to(before, now);
  ProjectDetails details = note.details.value_or(ProjectDetails{.name = name});
  details.stage = ProjectStage::removed;
  details.progress.time_left.reset();
  note.details = std::move(details);
  return note;
}

bool is_worth_publishing(const ProjectNote& note, const ProjectNote& before) {
  if (!note.details || !before.details) return true;
  const auto exact_part = [](const ProjectNote& of, const ProjectDetails& its) {
    return std::tuple(of.description, of.cause, its.name, its.group, its.stage, its.picture,
                      its.unit.steps, its.unit.deadline, its.progress.trajectories,
                      its.progress.cut_short > 0, its.progress.percent(),
                      its.progress.time_left.has_value());
  };
  const ProjectDetails& now = *note.details;
  const ProjectDetails& then = *before.details;
  if (exact_part(note, now) != exact_part(before, then) ||
      differ_by_a_tenth(now.unit.points, then.unit.points) ||
      differ_by_a_tenth(now.progress.steps_total, then.progress.steps_total))
    return true;
  const auto drifting_part = [](const ProjectDetails& its) {
    return std::tuple(its.progress.cut_short, its.progress.steps_done, its.progress.steps_total,
                      its.unit.points);
  };
  return drifting_part(now) != drifting_part(then) &&
         note.noted_at - before.noted_at > kLongestBetweenNotes;
}

}  // namespace foldpost
