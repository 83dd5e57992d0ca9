#include "work_server/pages/budget_charts.hpp"

#include <fmt/chrono.h>

#include <numeric>
#include <ranges>

#include "common/budgets/wording.hpp"

namespace foldpost {
namespace {

constexpr std::size_t kColours = 7;
constexpr Duration kShortestSpan = 11h;

/// An account's usage in each hour shown.
using Series = std::vector<Usage>;

/// A level for each hour, from 0 to 1. An hour with none leaves a gap.
std::string steps_through(const std::vector<std::optional<double>>& levels) {
  const double width = 100.0 / static_cast<double>(levels.size());
  std::string path;
  for (const auto& [hour, level] : levels | std::views::enumerate) {
    if (!level) continue;
    path += fmt::format("{}{:.2f} {:.1f}h{:.2f}", hour > 0 && levels[hour - 1] ? 'L' : 'M',
                        static_cast<double>(hour) * width, 100 * (1 - *level), width);
  }
  return path;
}

std::vector<std::string> draw_lines(const std::map<std::string, Series>& accounts,
                                    std::size_t hours) {
  Series all(hours);
  std::vector<OwedAndMet> deliveries(hours);
  for (const auto& [name, series] : accounts) {
    for (Usage so_far;
         const auto& [usage, sum, delivery] : std::views::zip(series, all, deliveries)) {
      sum += usage;
      delivery.add(so_far += usage);
    }
  }
  const auto line = [](const auto& each_hour, auto level) {
    return steps_through(each_hour | std::views::transform(level) | std::ranges::to<std::vector>());
  };
  return {line(all, &Usage::occupancy), line(deliveries, &OwedAndMet::part),
          line(all, &Usage::useful_part)};
}

struct Layer {
  Band band;
  std::vector<double> work;
};

/// The groups at the top that have had most get a colour each.
std::vector<Layer> layers_of(const std::map<std::string, Series>& accounts,
                             const std::vector<GroupReport>& groups, std::size_t hours) {
  std::vector<Layer> layers;
  const auto open = [&](const std::string& name, const std::string& colour) {
    layers.push_back(
        {.band = {.name = name, .colour = colour}, .work = std::vector<double>(hours)});
  };
  const auto add = [&](const std::string& account) {
    if (!accounts.contains(account)) return;
    for (const auto& [work, usage] : std::views::zip(layers.back().work, accounts.at(account))) {
      work += std::max(usage.computed(), 0.0);
    }
  };
  const auto total = [](const Layer& layer) {
    return std::reduce(layer.work.begin(), layer.work.end());
  };
  for (const GroupReport& group : groups) {
    if (!group.parent) open(group.name, "");
    add(group.name);
  }
  std::ranges::stable_sort(layers, std::greater(), total);
  for (; layers.size() > kColours; layers.pop_back()) {
    Layer& others = layers[kColours - 1];
    others.band.name = "other groups";
    for (const auto& [sum, work] : std::views::zip(others.work, layers.back().work)) sum += work;
  }
  for (const auto& [place, layer] : layers | std::views::enumerate)
    layer.band.colour = fmt::format("c{}", place);
  open("unbudgeted", "spare");
  add(kUnbudgetedAccount);
  std::erase_if(layers, [&](const Layer& layer) { return total(layer) <= 0; });
  return layers;
}

}  // namespace

BudgetCharts draw_charts(const UsageWindow& window, const std::vector<GroupReport>& groups,
                         Time now) {
  const Time last = hour_of(now);
  Time first = last - kShortestSpan;
  for (const auto& [name, account] : window.accounts())
    first = std::min(first, account.hours.begin()->first);
  first = std::max(first, window.start(now));
  const auto hours = static_cast<std::size_t>((last - first) / 1h) + 1;
  std::map<std::string, Series> accounts;
  for (const auto& [name, account] : window.accounts()) {
    accounts[name].resize(hours);
    for (const auto& [at, hour] : account.hours) {
      if (at >= first && at <= last) accounts[name][(at - first) / 1h] = hour.usage;
    }
  }

  const auto label = [](Time time) {
    return fmt::format("{:%d %b %H:%M} UTC", std::chrono::floor<std::chrono::seconds>(time));
  };
  BudgetCharts charts{
      .from = label(first), .until = label(last + 1h), .lines = draw_lines(accounts, hours)};
  auto layers = layers_of(accounts, groups, hours);
  for (std::size_t above = 1; above < layers.size(); ++above) {
    for (const auto& [top, below] : std::views::zip(layers[above].work, layers[above - 1].work))
      top += below;
  }
  if (layers.empty()) return charts;
  const double peak = std::ranges::max(layers.back().work);
  charts.peak = describe_work(peak);
  // Each is filled down to the axis, so the highest is drawn first.
  for (Layer& layer : layers | std::views::reverse) {
    std::vector<std::optional<double>> levels;
    levels.reserve(hours);
    for (const double work : layer.work) levels.emplace_back(work / peak);
    layer.band.path = steps_through(levels) + "V100H0Z";
    charts.bands.push_back(layer.band);
  }
  return charts;
}

}  // namespace foldpost
