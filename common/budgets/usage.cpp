#include "common/budgets/usage.hpp"

namespace foldpost {
namespace {

template <class T>
void add_fields(T& sum, const T& more) {
  boost::pfr::for_each_field(
      sum, [&](double& field, auto place) { field += boost::pfr::get<place>(more); });
}

std::optional<double> part_of(double part, double whole) {
  constexpr double kRoundingError = 1e-9;
  return whole > kRoundingError ? std::optional(std::clamp(part / whole, 0.0, 1.0)) : std::nullopt;
}

}  // namespace

Usage& Usage::operator+=(const Usage& other) {
  add_fields(charges, other.charges);
  add_fields(tally, other.tally);
  return *this;
}

std::optional<double> Usage::useful_part() const {
  return part_of(charges.useful, charges.useful + charges.wasted);
}

std::optional<double> Usage::occupancy() const {
  return part_of(tally.computing, tally.online);
}

void OwedAndMet::add(const Usage& account) {
  const double owed = std::max(account.tally.owed, 0.0);
  owed_ += owed;
  met_ += std::clamp(account.computed(), 0.0, owed);
}

std::optional<double> OwedAndMet::part() const {
  return part_of(met_, owed_);
}

Time hour_of(Time time) {
  return std::chrono::floor<std::chrono::hours>(time);
}

void UsageWindow::add(const std::string& account, Time at, const Usage& usage) {
  Account& kept = accounts_[account];
  Hour& hour = kept.hours[hour_of(at)];
  hour.usage += usage;
  hour.revision = ++revision_;
  kept.total += usage;
}

void UsageWindow::slide(Time now) {
  const Time first = start(now);
  for (auto& [name, account] : accounts_) {
    if (account.hours.begin()->first >= first) continue;
    account.hours.erase(account.hours.begin(), account.hours.lower_bound(first));
    account.total = {};
    for (const auto& [at, hour] : account.hours) account.total += hour.usage;
  }
  std::erase_if(accounts_, [](const auto& each) { return each.second.hours.empty(); });
}

Usage UsageWindow::total(const std::string& account) const {
  const auto found = accounts_.find(account);
  return found == accounts_.end() ? Usage() : found->second.total;
}

}  // namespace foldpost
