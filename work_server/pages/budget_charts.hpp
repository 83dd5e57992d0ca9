#pragma once

// The shapes of the budget page's charts, as SVG paths in a box 100 wide and 100 high.

#include "common/budgets/usage.hpp"
#include "common/protocol/budget_messages.hpp"

namespace foldpost {

struct Band {
  std::string name;
  /// A class in the page's style sheet.
  std::string colour;
  std::string path;
};

struct BudgetCharts {
  std::string from;
  std::string until;
  /// In the order of headlines_of. Delivery is summed from the first hour; the others are each
  /// hour's.
  std::vector<std::string> lines;
  /// The work of each hour, stacked by the groups at the top of the tree.
  std::vector<Band> bands;
  /// What the top of that chart stands for.
  std::string peak;
};

BudgetCharts draw_charts(const UsageWindow& window, const std::vector<GroupReport>& groups,
                         Time now);

}  // namespace foldpost
