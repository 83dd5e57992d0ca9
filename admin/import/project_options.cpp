#include "admin/import/project_options.hpp"

#include "common/base/quantities.hpp"
#include "common/program/command_line.hpp"
#include "common/program/settings_file.hpp"

namespace foldpost {
namespace {

constexpr auto kListSeparators = ",; ";

/// "--frame-steps N" is frame_steps.
std::string key_of(std::string_view usage) {
  std::string key(usage.substr(2, usage.find(' ') - 2));
  std::ranges::replace(key, '-', '_');
  return key;
}

void take(const std::string& key, const std::string& text, bool& flag) {
  if (text != "true" && text != "false") throw BadInput("{} must be true or false", key);
  flag = flag || text == "true";
}

template <class T>
void take(const std::string& key, const std::string& text, std::optional<T>& option) {
  std::optional<T> read;
  read_argument(key, one_line(text), read);
  if (!option) option = std::move(read);
}

}  // namespace

ProjectChange PlacementOptions::change() const {
  ProjectChange made{.budget = budget, .min_runtime = min_runtime};
  if (beta) made.beta = true;
  if (unbudgeted) made.unbudgeted = true;
  if (min_memory) {
    const bool is_any =
        std::ranges::contains(std::array{"0", "none", "any"}, lower_case(*min_memory));
    made.min_memory_bytes = is_any ? 0 : parse_bytes(*min_memory);
  }
  if (platforms) {
    const std::string list = lower_case(*platforms);
    if (split(list, kListSeparators).empty())
      throw BadInput("--platforms is empty: write any, or a list such as cuda,hip");
    made.platforms = list == "any" ? std::vector<std::string>() : split(list, kListSeparators);
  }
  if (replay) made.replay = parse_enum<ReplayPolicy>(lower_case(*replay));
  if (skip_checks) {
    auto& checks = made.skip_checks.emplace();
    for (const std::string& name : split(lower_case(*skip_checks), kListSeparators)) {
      if (name != "none") checks.push_back(parse_enum<Check>(name));
    }
  }
  return made;
}

void TermsOptions::add_to(ProjectChange& change) const {
  if (steps && unit_time) throw BadInput("give --steps or --unit-time, not both");
  if (credit.transform(lower_case) == "fair") {
    change.fair_credit = true;
  } else if (credit) {
    change.credit = parse_integer("--credit, unless it is 'fair',", *credit);
  }
  change.timeout = timeout;
  change.deadline = deadline;
  change.description = description;
  change.cause = cause;
}

std::map<std::string, double> RunOptions::parameter_values() const {
  std::map<std::string, double> values;
  for (const std::string& each : split(set.value_or(""), ",;")) {
    const auto sides = split(each, "=");
    if (sides.size() != 2)
      throw BadInput("--set has '{}': write it like lambda=0.5", printable(each, 80));
    if (!values.emplace(sides[0], parse_number(sides[0], sides[1])).second)
      throw BadInput("--set has {} twice", printable(sides[0], 80));
  }
  return values;
}

void ProjectOptions::read_file_in(const fs::path& project) {
  const fs::path path = project / "project.toml";
  if (!fs::is_regular_file(path)) return;
  SettingsFile file(path);
  // A group on the command line overrides the file's lack of one, and the other way round.
  const PlacementOptions typed = placement;
  const TermsOptions typed_terms = terms;
  for_each([&](std::string_view usage, auto& member, const char* /*help*/) {
    const std::string key = key_of(usage);
    file.any_value(key, [&](const std::string& text) { take(key, text, member); });
  });
  if (typed.budget) placement.unbudgeted = typed.unbudgeted;
  if (typed.unbudgeted) placement.budget = typed.budget;
  if (typed_terms.steps) terms.unit_time = typed_terms.unit_time;
  if (typed_terms.unit_time) terms.steps = typed_terms.steps;
  if (runs.frame_atoms) std::ranges::replace(*runs.frame_atoms, ';', ',');
  const auto number_of = [](const std::string& run) {
    return parse_integer("the number in [run.N]", run);
  };
  for (auto& [run, section] : file.sections("run", number_of)) {
    auto& values = parameter_values[number_of(run)];
    for (const std::string& parameter : section.unread_keys()) {
      section.any_value(parameter, [&](const std::string& text) {
        values[parameter] = parse_number(parameter, text);
      });
    }
  }
  file.reject_unknown_keys();
}

}  // namespace foldpost
