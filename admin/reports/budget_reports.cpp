#include "admin/reports/columns.hpp"
#include "admin/reports/reports.hpp"
#include "common/base/quantities.hpp"
#include "common/budgets/wording.hpp"

namespace foldpost {
namespace {

std::string describe_hours(double hours) {
  return describe_work(hours * 3600);
}

std::string describe_traits(const DeviceTraits& traits) {
  std::string text = traits.platform.value_or("-");
  if (traits.memory_bytes) text += ", " + describe_bytes(*traits.memory_bytes);
  if (traits.beta.value_or(false)) text += ", beta";
  return text;
}

void print_headlines(const BudgetReport& report) {
  for (const Headline& headline : headlines_of(report)) {
    fmt::println("  {:<10}{:>7}  {}", headline.name, headline.value, headline.meaning);
  }
}

}  // namespace

void print(const BudgetReport& report) {
  fmt::println("{}", summary_of(report));
  print_headlines(report);
  std::vector<Row> rows{{"Group"}};
  rows.front().append_range(kGroupHeadings);
  for (const GroupReport& group : rows_of(report)) {
    rows.push_back({std::string(2 * group.depth, ' ') + group.name});
    rows.back().append_range(cells_of(group));
  }
  fmt::println("");
  if (rows.size() == 1) {
    fmt::println("There is no group yet: 'foldpost budget set NAME' makes one.");
    return;
  }
  print_columns(rows);
  if (std::ranges::any_of(report.projects,
                          [](const auto& each) { return each.waiting.has_value(); })) {
    fmt::println("\nWaiting:");
  }
  for (const ProjectStanding& project : report.projects) {
    if (!project.waiting) continue;
    fmt::println("  {} ({}), {} ready: {}", project.name, project.group.value_or("unbudgeted"),
                 with_commas(project.ready), *project.waiting);
  }
}

void point_out_new_group(const BudgetReport& before, const std::string& group) {
  if (std::ranges::contains(before.groups, group, &GroupReport::name)) return;
  fmt::println(stderr, "Made the group {}, which is new here.", group);
}

void print(const HostList& hosts) {
  if (hosts.devices.empty()) {
    fmt::println("No device to show. Hosts are listed once they have asked this server for work.");
    return;
  }
  std::vector<Row> rows{{"Host", "Device", "Volunteer", "Kind", "State", "Last seen", "Speed",
                         "Hours", "Tickets", "Results", "Project, or why it gets none"}};
  for (const DeviceReport& device : hosts.devices) {
    rows.push_back(
        {device.host.hex().substr(0, 12),
         device.device.empty() ? "(all)" : printable(device.device), printable(device.name),
         describe_traits(device.traits), std::string(name_of(device.state)),
         device.seen_at == Time() ? "-" : describe(device.seen_at),
         device.speed.transform(describe_rate).value_or("-"), describe_part(device.hours),
         with_commas(device.tickets), with_commas(device.results),
         device.reason.value_or(device.project.value_or(""))});
  }
  print_columns(rows, 6, true);
  if (const auto more = hosts.total - std::ssize(hosts.devices); more > 0) {
    fmt::println("And {} more: narrow the list with --name or HOST.", with_commas(more));
  }
  for (const auto& [version, count] : hosts.versions)
    fmt::println("Client {}: {}", printable(version), count_of(count, "device"));
}

void print(const simulation::Figures& figures) {
  fmt::println("Simulated {} on {}, worth {} reference GPUs on average.",
               count_of(std::llround(figures.days), "day"), count_of(figures.hosts, "host"),
               describe_rate(figures.capacity));
  print_headlines(
      {.occupancy = figures.occupancy, .delivery = figures.delivered, .useful = figures.useful});
  std::vector<Row> rows{{"Group", "Owed", "Delivered", "Of owed", "Longest starved", "Jobs", "Done",
                         "Median turnaround"}};
  for (const simulation::GroupFigures& group : figures.groups) {
    rows.push_back({std::string(2 * group.depth, ' ') + group.name, describe_hours(group.owed_h),
                    describe_hours(group.delivered_h),
                    group.owed_h > 0 ? describe_part(group.delivered_h / group.owed_h) : "-",
                    describe_hours(group.starved_h), with_commas(group.jobs),
                    with_commas(group.jobs_done),
                    group.median_turnaround_h.transform(describe_hours).value_or("-")});
  }
  fmt::println("");
  print_columns(rows);
}

}  // namespace foldpost
