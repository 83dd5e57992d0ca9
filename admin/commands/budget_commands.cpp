#include "admin/commands/budget_commands.hpp"

namespace foldpost {

void BudgetCommands::define(Command budget) {
  target_
      .on_server(budget.command(
          "set", "Make a group, or change it",
          "foldpost budget set hep --parent physics --shares 3 --cap 40% --server alpha"))
      .required("GROUP", name_, "Letters, digits, '.', '_' and '-'")
      .option("--shares X", shares_, "Its weight among its siblings (1 for a new group)")
      .option("--parent GROUP", parent_, "The group that it is part of")
      .flag("--top", to_top_, "Make it part of no other")
      .option("--floor X", floor_, "Met before shares: reference GPUs, a part such as 10%, or none")
      .option("--cap X", cap_, "The most that it gets, written in the same way")
      .action([this] {
        StaffClient server = target_.connect();
        const BudgetReport before = server.budgets();
        const BudgetReport after = server.change_group(name_, change());
        point_out_new_group(before, name_);
        target_.show(after);
      });
  target_
      .on_server(budget.command("remove",
                                "Remove a group with no subgroup and no unfinished project",
                                "foldpost budget remove hep --server alpha"))
      .required("GROUP", name_, "The group")
      .action([this] { target_.show(target_.connect().remove_group(name_)); });
  target_
      .on_server(budget.command("show",
                                "Show what each group is owed and has had, and why projects wait",
                                "foldpost budget show --server alpha"))
      .action([this] { target_.show(target_.connect().budgets()); });
  target_
      .with_json(
          budget.command("simulate", "Play a trace of jobs against a tree, with the real scheduler",
                         "foldpost budget simulate --trace jobs.csv --tree tree.csv --hosts 500"))
      .required("--trace FILE", what_if_.trace,
                "CSV with the columns submit_s, group, duration_s and, if any, num_gpu")
      .option("--tree FILE", what_if_.tree,
              "CSV with the columns group, shares and, if any, parent, floor, cap")
      .option("--server SRV", what_if_.server,
              "Start from this server's tree, which is left as it is")
      .option("--hosts N", what_if_.hosts, "The size of the simulated fleet (default 200)")
      .option("--days N", what_if_.days, "How long to play (default: the trace's length, up to 30)")
      .option("--load X", what_if_.load,
              "Stretch the jobs to this multiple of what the fleet can do")
      .option("--seed N", what_if_.seed, "For the hosts' speeds and hours (default 1)")
      .action([this] { target_.show(play(what_if_)); });
}

GroupChange BudgetCommands::change() const {
  if (parent_ && to_top_) throw BadInput("give --parent or --top, not both");
  GroupChange change{.parent = to_top_ ? "" : parent_, .shares = shares_};
  if (floor_) change.floor = Portion::parse("--floor", *floor_);
  if (cap_) change.cap = Portion::parse("--cap", *cap_);
  return change;
}

}  // namespace foldpost
