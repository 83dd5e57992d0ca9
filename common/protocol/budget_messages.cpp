#include "common/protocol/budget_messages.hpp"

#include "common/records/names.hpp"

namespace foldpost {
namespace {

constexpr double kLeastShares = 0.001;
constexpr double kMaxAmount = 1e9;

void check_portion(const std::string& what, const Portion& portion) {
  if (portion.gpus && portion.percent) throw BadInput("{} is in both GPUs and percent", what);
  require_between(what, portion.gpus.value_or(0), 0, kMaxAmount);
  require_between(what + ", in percent,", portion.percent.value_or(0), 0, 100);
}

}  // namespace

Portion Portion::parse(std::string_view what, std::string_view text) {
  text = trimmed(text);
  if (text.empty() || lower_case(text) == "none") return {};
  try {
    if (!text.ends_with('%')) return {.gpus = parse_number(what, text)};
    return {.percent = parse_number(what, trimmed(text.substr(0, text.size() - 1)))};
  } catch (const BadInput&) {
    throw BadInput(
        "{} is '{}', but must be a number of reference GPUs such as 10, a part of the "
        "fleet such as 25%, or none",
        what, printable(text, 40));
  }
}

std::string Portion::text() const {
  if (percent) return fmt::format("{:g}%", *percent);
  return gpus ? fmt::format("{:g}", *gpus) : "none";
}

void check_group(const Group& group) {
  check_identifier("a group's name", group.name);
  if (group.parent) check_identifier("a group's name", *group.parent);
  require_between("the shares of " + group.name, group.shares, kLeastShares, kMaxAmount);
  check_portion("the floor of " + group.name, group.floor);
  check_portion("the cap of " + group.name, group.cap);
  require_between("the disk quota of " + group.name, group.disk_quota.value_or(1), 1, kGiB * kGiB);
  require_between("the credit ceiling of " + group.name, group.credit_ceiling.value_or(1), 1,
                  kMaxAmount);
  // In different units, which is higher depends on the fleet. Then the cap wins.
  const bool comparable = group.floor.percent.has_value() == group.cap.percent.has_value();
  if (comparable && group.floor.of(1).value_or(0) > group.cap.of(1).value_or(kMaxAmount)) {
    throw BadInput("the floor of {}, {}, is above its cap, {}: lower the floor too", group.name,
                   group.floor.text(), group.cap.text());
  }
}

void GroupChange::apply_to(Group& group) const {
  if (parent) group.parent = parent->empty() ? std::nullopt : parent;
  group.shares = shares.value_or(group.shares);
  group.floor = floor.value_or(group.floor);
  group.cap = cap.value_or(group.cap);
  if (disk_quota) group.disk_quota = disk_quota != 0 ? disk_quota : std::nullopt;
  if (credit_ceiling) group.credit_ceiling = credit_ceiling != 0 ? credit_ceiling : std::nullopt;
}

}  // namespace foldpost
