#include "common/budgets/report.hpp"

#include <ranges>

namespace foldpost {
namespace {

struct Figures {
  Usage usage;
  double share = 0;
  double running = 0;
  double in_progress = 0;
  std::int64_t ready = 0;

  Figures& operator+=(const Figures& other) {
    usage += other.usage;
    share += other.share;
    running += other.running;
    in_progress += other.in_progress;
    ready += other.ready;
    return *this;
  }
};

GroupReport report_group(const Group& group, const Figures& figures) {
  const Tally& tally = figures.usage.tally;
  GroupReport report{.name = group.name,
                     .parent = group.parent,
                     .shares = group.shares,
                     .floor = group.floor,
                     .cap = group.cap,
                     .share = figures.share,
                     .running = figures.running,
                     .ready = figures.ready,
                     .owed_s = std::max(tally.owed, 0.0),
                     .delivered_s = std::max(figures.usage.computed() - figures.in_progress, 0.0),
                     .in_progress_s = figures.in_progress,
                     .useful = figures.usage.useful_part(),
                     .units = std::llround(tally.units),
                     .handed_back = std::llround(tally.handed_back),
                     .asked_back = std::llround(tally.asked_back),
                     .resume_cost_s = tally.resume_cost,
                     .disk_quota = group.disk_quota,
                     .credit_ceiling = group.credit_ceiling};
  report.debt_s = report.owed_s - report.delivered_s - report.in_progress_s;
  if (const double waits = tally.units + static_cast<double>(figures.ready); waits > 0) {
    report.queue_wait = from_seconds(std::min(tally.waited / waits, 1e11));
  }
  return report;
}

/// By account.
std::vector<Figures> own_figures(const Scheduler& scheduler) {
  const Books& books = scheduler.books;
  const BudgetTree& tree = books.tree();
  std::vector<Figures> figures;
  for (const AccountBook& account : books.accounts()) {
    figures.push_back({.usage = books.window().total(account.name), .running = account.rate});
  }
  constexpr double kAll = std::numeric_limits<double>::infinity();
  std::vector<double> demand(figures.size());
  for (std::size_t group = 0; group < tree.size(); ++group)
    demand[group] = tree.is_leaf(group) ? kAll : 0;
  for (const ProjectBook* project : books.projects()) {
    if (project->tickets > 0) figures[project->account].in_progress += project->in_progress;
    figures[project->account].ready += project->ready;
    if (project->ready + project->tickets > 0) demand[project->account] = kAll;
  }
  const Census& census = scheduler.fleet.census();
  const double fleet = std::max(census.capacity, census.mean_speed);
  for (const auto& [own, rate] : std::views::zip(figures, tree.share_out(demand, fleet, fleet))) {
    own.share = rate / fleet;
  }
  return figures;
}

std::optional<Obstacle> obstacle_for_all(const Census& census, const ProjectBook& project) {
  std::optional<Obstacle> nearest;
  for (const auto& [kind, capacity] : census.capacity_by_kind) {
    const auto obstacle = project.requirements.obstacle_for(kind);
    if (!obstacle) return std::nullopt;
    nearest = std::max(nearest, obstacle);
  }
  return nearest;
}

}  // namespace

BudgetReport report_budgets(const Scheduler& scheduler, const Stoppage& stoppage) {
  const Books& books = scheduler.books;
  const BudgetTree& tree = books.tree();
  const auto own = own_figures(scheduler);
  const auto totals = tree.totals(own);
  BudgetReport report{
      .window = books.window().length(),
      .devices = scheduler.fleet.census().devices,
      .capacity = scheduler.fleet.census().capacity,
      .occupancy = books.window().total(kFleetAccount).occupancy(),
      .unbudgeted = report_group({.name = kUnbudgetedAccount, .shares = 0}, own.back())};
  report.unbudgeted.debt_s = 0;

  OwedAndMet delivery;
  Usage all = own.back().usage;
  for (std::size_t group = 0; group < tree.size(); ++group) {
    report.groups.push_back(report_group(tree.groups()[group], totals[group]));
    if (const auto parent = tree.parent(group))
      report.groups.back().depth = report.groups[*parent].depth + 1;
    delivery.add(own[group].usage);
    all += own[group].usage;
  }
  report.delivery = delivery.part();
  report.useful = all.useful_part();

  for (const ProjectBook* project : books.projects()) {
    if (project->ready + project->tickets == 0) continue;
    const ProjectSettings& settings = project->terms.settings;
    report.projects.push_back(
        {.name = settings.name,
         .group = project->lane == Lane::unbudgeted ? std::nullopt : std::optional(settings.budget),
         .running = project->rate,
         .ready = project->ready,
         .waiting = why_waiting(scheduler, *project, stoppage),
         .debug = settings.debug,
         .id = project->terms.id});
  }
  return report;
}

std::optional<std::string> why_waiting(const Scheduler& scheduler, const ProjectBook& project,
                                       const Stoppage& stoppage) {
  if (project.ready == 0) return std::nullopt;
  if (stoppage) return "the server issues no units, as " + *stoppage;
  const Books& books = scheduler.books;
  const Census& census = scheduler.fleet.census();
  const ProjectSettings& settings = project.terms.settings;
  if (const AccountBook* capped = books.capped_by(project)) {
    return fmt::format("the group {} is {}", capped->name,
                       capped->cap == 0 ? "paused, with a cap of 0" : "at its cap");
  }
  const Scheduler::Asker& asker = scheduler.last_asker;
  // Hosts that are turned away are not in the census.
  if (census.devices == 0 && asker.kept_from_all)
    return "the last host that asked " + *asker.kept_from_all;
  if (census.devices == 0) return "no host is asking for work";
  if (const auto obstacle = obstacle_for_all(census, project)) {
    return fmt::format("it needs {}, and none is online", need_behind(*obstacle, settings));
  }
  if (project.obstacle && project.obstacle != Obstacle::cap) {
    return fmt::format("it needs {}, unlike the last that asked",
                       need_behind(*project.obstacle, settings));
  }
  const auto or_kept_from = [&](const char* usual) {
    const auto reason = asker.kept_from.find(project.terms.id);
    return reason == asker.kept_from.end() ? usual : "the last host that asked " + reason->second;
  };
  if (project.lane == Lane::debug) {
    return scheduler.is_debug_lane_open() ? or_kept_from("it goes to the next device that is free")
                                          : "the debug lane is full";
  }
  const auto& accounts = books.accounts();
  const bool budgeted_waits = std::ranges::any_of(
      accounts | std::views::take(books.tree().size()),
      [](const AccountBook& account) { return account.aim > 0 && account.demand > account.rate; });
  if (project.lane == Lane::unbudgeted) {
    return budgeted_waits ? "budgeted work goes first"
                          : or_kept_from("it goes to the next device that is free");
  }
  const AccountBook& account = accounts[project.account];
  constexpr double kNearly = 0.95;
  return account.rate > kNearly * account.aim
             ? "its group has its share of the fleet"
             : or_kept_from("its group is under its share, and gets devices as they come free");
}

DeviceReport report_device(const Device& device, Time now) {
  const DeviceRecord& record = device.record;
  DeviceReport report{.host = record.host,
                      .device = record.device,
                      .name = record.name,
                      .traits = record.traits,
                      .seen_at = record.seen_at,
                      .speed = device.speed(),
                      .hours = record.hours(),
                      .results = record.results};
  if (device.is_online(now))
    report.state = device.live_leases > 0 ? HostState::running : HostState::idle;
  if (device.running != nullptr) report.project = device.running->project->terms.settings.name;
  return report;
}

}  // namespace foldpost
