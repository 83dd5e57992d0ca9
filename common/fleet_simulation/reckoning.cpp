#include "common/fleet_simulation/reckoning.hpp"

#include <cmath>
#include <ranges>

namespace foldpost::simulation {
namespace {

constexpr double kHour = 3600;
constexpr double kLeastOwedToJudge = 24 * kHour;
constexpr double kStarvedBelow = 0.25;

std::optional<double> quantile(std::vector<double> values, double part) {
  if (values.empty()) return std::nullopt;
  std::ranges::sort(values);
  return values[static_cast<std::size_t>(std::ceil(part * static_cast<double>(values.size()))) - 1];
}

std::optional<double> ratio(double part, double whole) {
  return whole > 0 ? std::optional(part / whole) : std::nullopt;
}

}  // namespace

Reckoning::Reckoning(const Scenario& scenario)
    : warm_up_(scenario.warm_up),
      end_(scenario.warm_up + scenario.measured),
      hosts_(std::ssize(scenario.fleet)) {
  for (const Group& group : scenario.groups) accounts_.push_back({.group = group});
  accounts_.emplace_back();
  for (std::size_t place = 0; place + 1 < accounts_.size(); ++place) {
    accounts_[place_of({.budget = accounts_[place].group.parent.value_or("")})].children.push_back(
        place);
  }
}

std::size_t Reckoning::place_of(const ProjectSettings& project) const {
  const std::string name = project.unbudgeted.value_or(false) ? "" : project.budget;
  return std::ranges::find(accounts_, name, [](const Account& each) { return each.group.name; }) -
         accounts_.begin();
}

double Reckoning::measured_seconds(Duration from, Duration until) const {
  return to_seconds(std::clamp(until, warm_up_, end_) - std::clamp(from, warm_up_, end_));
}

void Reckoning::note_online(double speed, Duration now) {
  capacity_ += online_ * measured_seconds(std::exchange(online_since_, now), now);
  hosts_online_ += speed > 0 ? 1 : -1;
  online_ = hosts_online_ > 0 ? online_ + speed : 0;
}

void Reckoning::note_accepted(std::size_t place, double work, bool is_useful) {
  accounts_[place].delivered += work;
  accepted_ += work;
  if (is_useful) useful_ += work;
}

void Reckoning::note_job(std::size_t place, std::optional<Duration> turnaround) {
  ++accounts_[place].jobs;
  if (turnaround) accounts_[place].turnarounds_h.push_back(to_seconds(*turnaround) / kHour);
}

void Reckoning::note_charge(double work, double factor) {
  charge_moments_[0] += work;
  charge_moments_[1] += work * std::log(factor);
  charge_moments_[2] += work * std::pow(std::log(factor), 2);
}

// Everybody rises together, by their shares, until the next of them has had enough.
std::vector<double> Reckoning::divide(double amount, const std::vector<Want>& wants) {
  double least = 0;
  for (const Want& want : wants) least += want.least;
  std::vector<double> given;
  given.reserve(wants.size());
  for (const Want& want : wants)
    given.push_back(least > amount ? want.least * amount / least : want.least);
  for (double left = amount - least; left > amount * 1e-12;) {
    double shares = 0;
    for (const auto& [want, has] : std::views::zip(wants, given))
      shares += has < want.most ? want.shares : 0;
    if (shares == 0) break;
    const double rise = left / shares;
    for (const auto& [want, has] : std::views::zip(wants, given)) {
      const double before = std::exchange(has, std::min(want.most, has + (rise * want.shares)));
      left -= has - before;
    }
  }
  return given;
}

Reckoning::Want Reckoning::gather(std::size_t place, const std::vector<double>& demand,
                                  std::vector<Want>& wants) const {
  const Group& group = accounts_[place].group;
  Want all{.shares = group.shares, .most = demand[place]};
  for (const std::size_t child : accounts_[place].children) {
    const Want part = gather(child, demand, wants);
    all.least += part.least;
    all.most += part.most;
  }
  if (const auto cap = group.cap.of(online_)) all.most = std::min(all.most, *cap);
  if (const auto floor = group.floor.of(online_)) all.least = std::max(all.least, *floor);
  all.least = std::min(all.least, all.most);
  return wants[place] = all;
}

std::vector<double> Reckoning::owed_rates(const std::vector<double>& demand) const {
  const std::size_t root = accounts_.size() - 1;
  std::vector<Want> wants(accounts_.size());
  gather(root, demand, wants);
  std::vector<double> owed(accounts_.size());
  for (std::vector<std::pair<std::size_t, double>> to_divide{{root, online_}};
       !to_divide.empty();) {
    const auto [place, amount] = to_divide.back();
    to_divide.pop_back();
    const auto& children = accounts_[place].children;
    std::vector<Want> rivals;
    rivals.reserve(children.size() + 1);
    for (const std::size_t child : children) rivals.push_back(wants[child]);
    rivals.push_back({.most = demand[place]});
    const auto given = divide(amount, rivals);
    owed[place] = given.back();
    for (const auto& [child, part] : std::views::zip(children, given)) {
      if (part > 0) to_divide.emplace_back(child, part);
    }
  }
  return owed;
}

void Reckoning::sample(Duration length) {
  const double mean_speed = online_ / static_cast<double>(std::max<std::int64_t>(hosts_online_, 1));
  std::vector<double> demand;
  std::vector<double> strict_demand;
  for (const Account& account : accounts_) {
    const auto [computing, ready, out] = account.standing;
    demand.push_back(std::max(computing, 0.0) + (static_cast<double>(ready) * mean_speed));
    strict_demand.push_back(static_cast<double>(ready + out) * mean_speed);
  }
  demand.back() = strict_demand.back() = 0;
  for (const auto& [account, owed, strict] :
       std::views::zip(accounts_, owed_rates(demand), owed_rates(strict_demand))) {
    account.owed += owed * to_seconds(length);
    account.owed_strict += strict * to_seconds(length);
    const bool starves = account.standing.computing + 1e-9 < kStarvedBelow * owed;
    account.starving = starves ? account.starving + length : 0s;
    account.longest_starved = std::max(account.longest_starved, account.starving);
  }
}

void Reckoning::list(std::size_t place, std::int64_t depth, std::vector<GroupFigures>& rows) const {
  const Account& account = accounts_[place];
  const std::size_t own = rows.size();
  rows.push_back({.name = account.group.name,
                  .depth = depth,
                  .owed_h = account.owed / kHour,
                  .delivered_h = account.delivered / kHour,
                  .starved_h = to_seconds(account.longest_starved) / kHour,
                  .jobs = account.jobs,
                  .jobs_done = std::ssize(account.turnarounds_h),
                  .median_turnaround_h = quantile(account.turnarounds_h, 0.5)});
  for (const std::size_t child : account.children) {
    const std::size_t its = rows.size();
    list(child, depth + 1, rows);
    rows[own].owed_h += rows[its].owed_h;
    rows[own].delivered_h += rows[its].delivered_h;
    rows[own].starved_h = std::max(rows[own].starved_h, rows[its].starved_h);
    rows[own].jobs += rows[its].jobs;
    rows[own].jobs_done += rows[its].jobs_done;
  }
}

Figures Reckoning::conclude() {
  capacity_ += online_ * measured_seconds(std::exchange(online_since_, end_), end_);
  const double seconds = to_seconds(end_ - warm_up_);
  Figures figures{.hosts = hosts_,
                  .days = seconds / (24 * kHour),
                  .capacity = capacity_ / seconds,
                  .occupancy = ratio(computed_, capacity_).value_or(0),
                  .useful = ratio(useful_, accepted_),
                  .unbudgeted = ratio(accounts_.back().delivered, capacity_).value_or(0),
                  .debug_p90_s = quantile(debug_waits_s_, 0.9),
                  .preempt_loss = ratio(preempt_loss_, capacity_).value_or(0)};
  if (const auto [work, sum, squares] = charge_moments_; work > 0) {
    figures.cost_error = std::sqrt(std::max((squares / work) - std::pow(sum / work, 2), 0.0));
  }

  double owed = 0;
  double met = 0;
  double owed_strict = 0;
  double met_strict = 0;
  for (const Account& account : accounts_ | std::views::take(accounts_.size() - 1)) {
    owed += account.owed;
    met += std::min(account.delivered, account.owed);
    owed_strict += account.owed_strict;
    met_strict += std::min(account.delivered, account.owed_strict);
    if (account.owed >= kLeastOwedToJudge) {
      const double part = account.delivered / account.owed;
      figures.worst_leaf = std::min(figures.worst_leaf.value_or(part), part);
    }
    figures.starved_h = std::max(figures.starved_h, to_seconds(account.longest_starved) / kHour);
  }
  for (const std::size_t top : accounts_.back().children) list(top, 0, figures.groups);
  figures.delivered = ratio(met, owed);
  figures.delivered_strict = ratio(met_strict, owed_strict);
  return figures;
}

}  // namespace foldpost::simulation
