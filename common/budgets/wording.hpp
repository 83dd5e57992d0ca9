#pragma once

// How the command line and the page put a budget report.

#include "common/protocol/budget_messages.hpp"

namespace foldpost {

/// "45 s", "12 min", "2.5 h" or "1,200 h".
std::string describe_work(double reference_seconds);
/// "99.2%", or "-".
std::string describe_part(std::optional<double> part);
/// "0.0042", "12.5" or "1,350".
std::string describe_rate(double gpus);

struct Headline {
  std::string name;
  std::string value;
  std::string meaning;
};

/// Occupancy, delivery and useful work.
std::vector<Headline> headlines_of(const BudgetReport& report);
/// "3 devices online, worth 2.5 reference GPUs. Figures cover the last 7 days."
std::string summary_of(const BudgetReport& report);

inline constexpr std::array kGroupHeadings{"Shares",  "Floor",  "Cap",        "Share",
                                           "Running", "Owed",   "Delivered",  "Under way",
                                           "Debt",    "Useful", "Queue wait", "Resuming"};
/// By kGroupHeadings.
std::vector<std::string> cells_of(const GroupReport& group);
/// The groups, and then the unbudgeted work if there has been any.
std::vector<GroupReport> rows_of(const BudgetReport& report);

}  // namespace foldpost
