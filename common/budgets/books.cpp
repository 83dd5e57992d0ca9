#include "common/budgets/books.hpp"

#include <numeric>
#include <ranges>

namespace foldpost {
namespace {

/// A debt is made up over this long, at between half and twice the rate owed.
constexpr Duration kRepayOver = 12h;
constexpr double kMaxRepayFactor = 2;
/// Rates cannot split one device three to one. The lag does, and needs room for a few units.
constexpr double kMaxLagUnits = 4;
constexpr double kMaxLagOfRate = 0.25;
/// Projects are compared as if each had this much more, so a near tie goes to the larger target.
constexpr double kTieBreakUnits = 0.05;
/// Against a longer unit the lag would make the repayment swing.
constexpr Duration kLongestUnitTime = kRepayOver / 4;
constexpr double kShortBelow = 0.8;
constexpr Duration kKeepIdleProject = 1h;
/// A longer gap between ticks is a stepped clock, or a machine that slept.
constexpr Duration kLongestTick = 10min;

Lane lane_of(const ProjectSettings& settings) {
  if (settings.debug.value_or(false)) return Lane::debug;
  return settings.unbudgeted.value_or(false) ? Lane::unbudgeted : Lane::budgeted;
}

}  // namespace

void Books::set_tree(BudgetTree tree) {
  tree_ = std::move(tree);
  for (const ProjectBook* project : listed_) {
    const std::string& group = project->terms.settings.budget;
    if (project->lane == Lane::unbudgeted || tree_.find(group)) continue;
    if (project->ready == 0) continue;
    auto groups = tree_.groups();
    groups.push_back({.name = group});
    tree_ = BudgetTree(std::move(groups));
  }

  std::map<std::string, AccountBook> before;
  for (const AccountBook& account : accounts_) before[account.name] = account;
  accounts_.clear();
  const auto open = [&](const std::string& name) {
    const AccountBook& old = before[name];
    accounts_.push_back({.name = name,
                         .owed_part = old.owed_part,
                         .cap = old.cap,
                         .overrun = old.overrun,
                         .short_since = old.short_since});
  };
  for (const Group& group : tree_.groups()) open(group.name);
  open(kUnbudgetedAccount);
  debug_rate_ = 0;
  for (ProjectBook* project : listed_) {
    project->account = tree_.find(project->terms.account_name()).value_or(tree_.size());
    count_rate(*project, project->rate);
  }
  is_stale_ = true;
}

ProjectBook& Books::set_project(const ProjectTerms& terms, Time now) {
  const auto [place, is_new] = projects_.try_emplace(terms.id);
  ProjectBook& project = place->second;
  if (is_new) listed_.push_back(&project);
  const StepCost cost = is_new ? terms.cost : project.terms.cost;
  if (!is_new && project.terms.account_name() != terms.account_name()) {
    window_.add(project.terms.account_name(), now, {.tally = {.progress = -project.in_progress}});
    window_.add(terms.account_name(), now, {.tally = {.progress = project.in_progress}});
  }
  if (!is_new) count_rate(project, -project.rate);
  project.terms = terms;
  project.terms.cost = cost;
  project.lane = lane_of(terms.settings);
  project.cause = terms.settings.cause.transform(lower_case);
  project.requirements = Requirements(terms.settings);
  project.account = tree_.find(terms.account_name()).value_or(tree_.size());
  project.active_at = now;
  project.obstacle.reset();
  count_rate(project, project.rate);
  is_stale_ = true;
  return project;
}

ProjectBook* Books::find(const ProjectId& id) {
  const auto found = projects_.find(id);
  return found == projects_.end() ? nullptr : &found->second;
}

void Books::set_ready(ProjectBook& project, std::int64_t ready, Time now) {
  project.active_at = now;
  if (project.lane == Lane::debug) debug_ready_ += ready - project.ready;
  const bool wakes = std::exchange(project.ready, ready) == 0 && ready > 0;
  if (!wakes) return;
  project.ready_since = now;
  if (project.demand == 0 && !project.obstacle) is_stale_ = true;
  if (project.lane != Lane::unbudgeted && !group_of(project)) set_tree(tree_);
}

void Books::add_rate(ProjectBook& project, double speed) {
  project.rate += speed;
  count_rate(project, speed);
}

void Books::count_rate(const ProjectBook& project, double speed) {
  accounts_[project.account].rate += speed;
  if (project.lane == Lane::debug) {
    accounts_[project.account].debug_rate += speed;
    debug_rate_ += speed;
  }
  for (auto group = group_of(project); group; group = tree_.parent(*group)) {
    accounts_[*group].total_rate += speed;
  }
}

void Books::add_issued(ProjectBook& project, double work) {
  constexpr double kWeight = 0.05;
  add_returned(project, -work);
  usual_unit_ = std::lerp(usual_unit_.value_or(work), work, kWeight);
}

void Books::add_returned(ProjectBook& project, double work) {
  project.lag += work;
  work_issued_ -= work;
}

void Books::add_usage(ProjectBook& project, Time at, const Usage& usage) {
  const std::string account = project.terms.account_name();
  project.in_progress += usage.tally.progress;
  if (project.demand == 0) {
    add_unplanned(account, at, usage);
    return;
  }
  work_done_ += usage.computed();
  window_.add(account, at, usage);
}

void Books::add_unplanned(const std::string& account, Time at, Usage usage) {
  if (account != kUnbudgetedAccount) usage.tally.owed += usage.computed();
  window_.add(account, at, usage);
}

void Books::restore(UsageWindow window, const std::map<std::string, double>& in_progress,
                    Time now) {
  window_ = std::move(window);
  for (const auto& [account, work] : in_progress)
    add_unplanned(account, now, {.tally = {.progress = -work}});
}

std::map<std::string, double> Books::in_progress() const {
  std::map<std::string, double> work;
  for (const ProjectBook* project : listed_) {
    if (project->tickets > 0) work[project->terms.account_name()] += project->in_progress;
  }
  return work;
}

void Books::tick(const Census& census, Time now) {
  book_work(now);
  const Duration passed = now - std::exchange(ticked_at_, now).value_or(now);
  book_time(census, to_seconds(std::clamp(passed, Duration::zero(), kLongestTick)), now);
  window_.slide(now);
  std::erase_if(listed_, [&](ProjectBook* project) {
    if (project->ready > 0 || project->tickets > 0 || project->promised > 0)
      project->active_at = now;
    if (now - project->active_at < kKeepIdleProject) return false;
    projects_.erase(ProjectId(project->terms.id));
    return true;
  });
  plan(census, now);
}

void Books::refresh(const Census& census, Time now) {
  if (!is_stale_) return;
  book_work(now);
  plan(census, now);
}

// What is owed is a part of the work that was really done, so no guess at a speed can inflate it.
void Books::book_work(Time now) {
  for (const AccountBook& account : accounts_) {
    const double owed = account.owed_part * work_done_;
    if (owed != 0) window_.add(account.name, now, {.tally = {.owed = owed}});
  }
  for (ProjectBook* project : listed_) {
    const double most =
        (kMaxLagUnits * largest_unit_) + (kMaxLagOfRate * project->target * unit_seconds_);
    project->lag = std::clamp(project->lag + (project->portion * work_issued_), -most, most);
  }
  work_done_ = 0;
  work_issued_ = 0;
}

void Books::book_time(const Census& census, double seconds, Time now) {
  if (census.devices > 0) {
    const double online = static_cast<double>(census.devices) * seconds;
    window_.add(
        kFleetAccount, now,
        {.tally = {.online = online, .computing = online * census.computing / census.capacity}});
  }
  for (const ProjectBook* project : listed_) {
    if (project->ready == 0) continue;
    window_.add(accounts_[project->account].name, now,
                {.tally = {.waited = static_cast<double>(project->ready) * seconds}});
  }
  for (AccountBook& account : accounts_) {
    const double excess = account.cap ? (account.total_rate - *account.cap) * seconds : 0;
    account.overrun =
        account.cap ? std::clamp(account.overrun + excess, 0.0, kMaxLagUnits * largest_unit_) : 0;
  }
}

void Books::measure_demand(const Census& census) {
  // A project is owed nothing of devices that cannot run it.
  std::map<Requirements, double> within_reach;
  const auto reach_of = [&](const Requirements& requirements) {
    const auto [known, is_new] = within_reach.try_emplace(requirements);
    if (!is_new) return known->second;
    double unfit = 0;
    for (const auto& [kind, capacity] : census.capacity_by_kind) {
      (requirements.obstacle_for(kind) ? unfit : known->second) += capacity;
    }
    if (unfit == 0) known->second = std::numeric_limits<double>::infinity();
    return known->second;
  };
  for (AccountBook& account : accounts_) account.demand = 0;
  largest_unit_ = 0;
  for (ProjectBook* project : listed_) {
    const ProjectTerms& terms = project->terms;
    const auto unserved = static_cast<double>(std::max(project->ready - project->promised, 0L));
    project->demand = std::max(
        project->rate,
        std::min(project->rate + (unserved * census.mean_speed), reach_of(project->requirements)));
    accounts_[project->account].demand += project->demand;
    largest_unit_ =
        std::max(largest_unit_, static_cast<double>(terms.settings.steps) * terms.step_cost());
  }
}

void Books::plan(const Census& census, Time now) {
  is_stale_ = false;
  measure_demand(census);
  unit_seconds_ = std::min(usual_unit_.value_or(largest_unit_) / census.mean_speed,
                           to_seconds(kLongestUnitTime));
  const auto of_accounts = [&](double AccountBook::* field) {
    return accounts_ | std::views::transform(field) | std::ranges::to<std::vector>();
  };
  const auto sum = [](const std::vector<double>& all) {
    return std::reduce(all.begin(), all.end());
  };
  // Devices that are idle have been offered every project, and add nothing to what can be owed.
  const double capacity = std::max(sum(of_accounts(&AccountBook::rate)), census.mean_speed);
  const double fleet = std::max(census.capacity, census.mean_speed);
  const auto owed = tree_.share_out(of_accounts(&AccountBook::demand), capacity, fleet);

  std::vector<double> targets;
  std::vector<Claim> claims;
  for (const auto& [account, group, rate] : std::views::zip(accounts_, tree_.groups(), owed)) {
    const double repayment = window_.total(account.name).debt() / to_seconds(kRepayOver);
    targets.push_back(std::clamp(rate + repayment, rate / kMaxRepayFactor, rate * kMaxRepayFactor));
    account.owed_part = rate / capacity;
    account.cap = group.cap.of(fleet);
    claims.push_back(rate > 0 ? Claim{.shares = targets.back(), .demand = account.demand}
                              : Claim());
  }
  auto aims = water_fill(claims, sum(owed));
  aims.push_back(std::clamp(capacity - sum(owed), 0.0, accounts_.back().demand));
  targets.push_back(capacity);

  is_any_short_ = false;
  for (const auto& [account, aim] : std::views::zip(accounts_, aims)) {
    account.aim = aim;
    const bool is_short = account.rate < kShortBelow * aim && &account != &accounts_.back();
    account.short_since =
        is_short ? std::optional(account.short_since.value_or(now)) : std::nullopt;
    is_any_short_ |= is_short;
  }
  plan_projects(targets, capacity);
}

// The projects of one account have equal parts of it, as far as each can use.
void Books::plan_projects(const std::vector<double>& targets, double capacity) {
  std::vector<std::vector<ProjectBook*>> members(accounts_.size());
  // NOLINTNEXTLINE(misc-const-correctness): it is changed below, through `members`
  for (ProjectBook* project : listed_) members[project->account].push_back(project);
  for (const auto& [account, target, projects] : std::views::zip(accounts_, targets, members)) {
    std::vector<Claim> claims;
    claims.reserve(projects.size());
    for (const ProjectBook* project : projects) claims.push_back({.demand = project->demand});
    const double divided = account.aim > 0 ? account.aim : account.demand;
    for (const auto& [project, rate] : std::views::zip(projects, water_fill(claims, divided))) {
      const double part = rate > 0 ? rate / divided : 0;
      project->target = part * target;
      project->portion = part * account.aim / capacity;
    }
  }
}

double Books::fullness(const ProjectBook& project, double leaving) const {
  if (project.target <= 0) return std::numeric_limits<double>::max();
  const double lag = project.lag + (project.portion * work_issued_) -
                     (kTieBreakUnits * usual_unit_.value_or(largest_unit_));
  return (project.rate - leaving - (lag / unit_seconds_)) / project.target;
}

std::optional<std::size_t> Books::group_of(const ProjectBook& project) const {
  return project.account < tree_.size() ? std::optional(project.account) : std::nullopt;
}

bool Books::is_inside(const ProjectBook& project, std::size_t group) const {
  auto above = group_of(project);
  while (above && above != group) above = tree_.parent(*above);
  return above.has_value();
}

const AccountBook* Books::capped_by(const ProjectBook& project, const ProjectBook* from,
                                    double speed) const {
  for (auto group = group_of(project); group; group = tree_.parent(*group)) {
    const AccountBook& account = accounts_[*group];
    if (!account.cap) continue;
    const double leaving = from != nullptr && is_inside(*from, *group) ? speed : 0;
    const double rate = account.total_rate - leaving + (account.overrun / unit_seconds_);
    // A group at its cap may still debug, one unit at a time.
    const bool is_exempt = project.lane == Lane::debug && *account.cap > 0 &&
                           accounts_[project.account].debug_rate == 0;
    if (rate >= *account.cap && !is_exempt) return &account;
  }
  return nullptr;
}

bool Books::is_over_cap(const ProjectBook& project, double speed) const {
  for (auto group = group_of(project); group; group = tree_.parent(*group)) {
    const AccountBook& account = accounts_[*group];
    if (account.cap && account.total_rate - speed >= *account.cap) return true;
  }
  return false;
}

bool Books::is_short(const ProjectBook& project, Duration patience, Time now) const {
  const AccountBook& account = accounts_[project.account];
  return account.short_since && now - *account.short_since >= patience &&
         account.rate < kShortBelow * account.aim;
}

}  // namespace foldpost
