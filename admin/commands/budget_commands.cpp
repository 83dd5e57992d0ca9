#include "admin/commands/commands.hpp"
#include "admin/commands/what_if.hpp"
#include "common/base/quantities.hpp"

namespace foldpost {
namespace {

struct GroupOptions {
  std::string name;
  std::optional<std::string> parent;
  bool to_top = false;
  std::optional<double> shares;
  std::optional<std::string> floor;
  std::optional<std::string> cap;
  std::optional<std::string> disk_quota;
  std::optional<std::string> credit_ceiling;
};

bool is_default(const std::string& text) {
  return lower_case(trimmed(text)) == "default";
}

GroupChange change_of(const GroupOptions& group) {
  if (group.parent && group.to_top) throw BadInput("give --parent or --top, not both");
  GroupChange change{.parent = group.to_top ? "" : group.parent, .shares = group.shares};
  if (group.floor) change.floor = Portion::parse("--floor", *group.floor);
  if (group.cap) change.cap = Portion::parse("--cap", *group.cap);
  if (const auto& text = group.disk_quota) {
    change.disk_quota = is_default(*text) ? 0 : std::max<std::int64_t>(parse_bytes(*text), 1);
  }
  if (const auto& text = group.credit_ceiling) {
    change.credit_ceiling = is_default(*text) ? 0 : parse_number("--credit-ceiling", *text);
    if (!is_default(*text) && change.credit_ceiling < 1)
      throw BadInput("--credit-ceiling is a multiple of the fair credit, and at least 1");
  }
  return change;
}

}  // namespace

void define_budget_commands(Command program, Target& target) {
  Command budget = program.command("budget", "Share a work server's hosts among research groups",
                                   "foldpost budget show --server alpha");
  auto& group = budget.keep<GroupOptions>();
  auto& what_if = budget.keep<WhatIf>();
  target
      .on_server(budget, "set", "Make a group, or change it",
                 "foldpost budget set hep --parent physics --shares 3 --cap 40% --server alpha")
      .required("GROUP", group.name, "Letters, digits, '.', '_' and '-'")
      .option("--shares X", group.shares, "Its weight among its siblings (1 for a new group)")
      .option("--parent GROUP", group.parent, "The group that it is part of")
      .flag("--top", group.to_top, "Make it part of no other")
      .option("--floor X", group.floor,
              "Met before shares: reference GPUs, a part such as 10%, or none")
      .option("--cap X", group.cap, "The most that it gets, written in the same way")
      .option("--disk-quota SIZE", group.disk_quota,
              "The most that its projects may store, such as 2TB, or default")
      .option("--credit-ceiling X", group.credit_ceiling,
              "The most that its limited keys may pay, in multiples of the fair credit, or default")
      .action([&] {
        StaffClient server = target.connect();
        const BudgetReport before = server.budgets();
        const BudgetReport after = server.change_group(group.name, change_of(group));
        point_out_new_group(before, group.name);
        target.show(after);
      });
  target
      .on_server(budget, "remove", "Remove a group with no subgroup and no unfinished project",
                 "foldpost budget remove hep --server alpha")
      .required("GROUP", group.name, "The group")
      .action([&] { target.show(target.connect().remove_group(group.name)); });
  target
      .on_server(budget, "show", "Show what each group is owed and has had, and why projects wait",
                 "foldpost budget show --server alpha")
      .action([&] { target.show(target.connect().budgets()); });
  target
      .with_json(budget, "simulate", "Play a trace of jobs against a tree, with the real scheduler",
                 "foldpost budget simulate --trace jobs.csv --tree tree.csv --hosts 500")
      .required("--trace FILE", what_if.trace,
                "CSV with the columns submit_s, group, duration_s and, if any, num_gpu")
      .option("--tree FILE", what_if.tree,
              "CSV with the columns group, shares and, if any, parent, floor, cap")
      .option("--server SRV", what_if.server,
              "Start from this server's tree, which is left as it is")
      .option("--hosts N", what_if.hosts, "The size of the simulated fleet (default 200)")
      .option("--days N", what_if.days, "How long to play (default: the trace's length, up to 30)")
      .option("--load X", what_if.load,
              "Stretch the jobs to this multiple of what the fleet can do")
      .option("--seed N", what_if.seed, "For the hosts' speeds and hours (default 1)")
      .action([&] { target.show(play(what_if)); });
}

}  // namespace foldpost
