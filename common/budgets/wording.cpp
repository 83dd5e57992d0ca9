#include "common/budgets/wording.hpp"

#include <cmath>

#include "common/budgets/usage.hpp"

namespace foldpost {

std::string describe_work(double reference_seconds) {
  const Duration length = from_seconds(std::abs(reference_seconds));
  if (length == 0s) return "0";
  return (reference_seconds < 0 ? "-" : "") +
         (length < 48h ? describe(length)
                       : with_commas(std::llround(to_seconds(length) / 3600)) + " h");
}

std::string describe_part(std::optional<double> part) {
  return part ? fmt::format("{:.1f}%", *part * 100) : "-";
}

std::string describe_rate(double gpus) {
  return gpus < 100 ? fmt::format("{:.3g}", gpus) : with_commas(std::llround(gpus));
}

std::vector<Headline> headlines_of(const BudgetReport& report) {
  return {{.name = "Occupancy",
           .value = describe_part(report.occupancy),
           .meaning = "of the devices' time online was spent computing"},
          {.name = "Delivery",
           .value = describe_part(report.delivery),
           .meaning = "of the time that groups were owed reached them"},
          {.name = "Useful",
           .value = describe_part(report.useful),
           .meaning = "of the work checked moved a trajectory on"}};
}

std::string summary_of(const BudgetReport& report) {
  return fmt::format("{} online, worth {} reference GPUs. Figures cover the last {}.",
                     count_of(report.devices, "device"), describe_rate(report.capacity),
                     describe(report.window));
}

std::vector<std::string> cells_of(const GroupReport& group) {
  const auto budgeted = [&](std::string text) {
    return group.name == kUnbudgetedAccount ? "-" : std::move(text);
  };
  const auto limit = [](const Portion& portion) { return portion.of(1) ? portion.text() : "-"; };
  return {budgeted(fmt::format("{:g}", group.shares)),
          limit(group.floor),
          limit(group.cap),
          budgeted(describe_part(group.share)),
          describe_rate(group.running),
          budgeted(describe_work(group.owed_s)),
          describe_work(group.delivered_s),
          describe_work(group.in_progress_s),
          budgeted(describe_work(group.debt_s)),
          describe_part(group.useful),
          group.queue_wait ? describe(*group.queue_wait) : "-",
          group.handed_back == 0 ? "-"
                                 : fmt::format("{} ({}x)", describe_work(group.resume_cost_s),
                                               with_commas(group.handed_back))};
}

std::vector<GroupReport> rows_of(const BudgetReport& report) {
  auto rows = report.groups;
  if (report.unbudgeted.units + report.unbudgeted.ready > 0) rows.push_back(report.unbudgeted);
  return rows;
}

}  // namespace foldpost
