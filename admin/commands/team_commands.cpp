#include "admin/commands/team_commands.hpp"

namespace foldpost {

void TeamCommands::define(Command team) {
  const auto on_team = [&](const char* name, const char* purpose, const char* example) {
    return target_.on_server(team.command(name, purpose, example))
        .required("N", number_, "The team's number");
  };
  on_team("show", "Show a team's name, link and leader", "foldpost team show 42 --server alpha")
      .action([this] { show(target_.connect().team(number_)); });
  on_team("edit", "Change a team, on the server that keeps teams",
          "foldpost team edit 42 --name 'Team 42' --url '' --server alpha")
      .option("--name NAME", change_.name, "One that no other team has")
      .option("--url URL", change_.url, "Its web page; '' removes it")
      .option("--description TEXT", change_.description, "A paragraph for its page; '' removes it")
      .action([this] { change(); });
  on_team("reassign", "Give a team, or a number that has none, a new leader",
          "foldpost team reassign 42 --to 5f0c... --server alpha")
      .required("--to KEY", leader_, "What 'foldpost-client donor' prints for them")
      .action([this] { change(); });
}

void TeamCommands::change() {
  for (auto* text : {&change_.name, &change_.url, &change_.description})
    *text = text->transform(one_line);
  change_.team = number_;
  change_.leader = leader_.transform(parse_donor_key);
  check_change(change_);
  StaffClient server = target_.connect();
  change_.after = server.team(number_).team.value_or(TeamSummary{}).version;
  show(server.change_team(change_));
}

void TeamCommands::show(const TeamReply& reply) const {
  if (!reply.team) throw Error("there is no team {}", number_);
  fmt::print("{}", target_.json ? encode(*reply.team) + '\n' : describe(*reply.team));
}

}  // namespace foldpost
