#include "admin/commands/commands.hpp"

namespace foldpost {
namespace {

struct TeamOptions {
  std::int64_t number = 0;
  TeamChange change;
  std::optional<std::string> leader;
};

void show_team(const Target& target, std::int64_t number, const TeamReply& reply) {
  if (!reply.team) throw Error("there is no team {}", number);
  fmt::print("{}", target.json ? encode(*reply.team) + '\n' : describe(*reply.team));
}

void change_team(const Target& target, TeamOptions& given) {
  auto& [number, change, leader] = given;
  for (auto* text : {&change.name, &change.url, &change.description})
    *text = text->transform(one_line);
  change.team = number;
  change.leader = leader.transform(parse_donor_key);
  check_change(change);
  StaffClient server = target.connect();
  change.after = server.team(number).team.value_or(TeamSummary{}).version;
  show_team(target, number, server.change_team(change));
}

}  // namespace

void define_team_commands(Command program, Target& target) {
  Command team = program.command("team", "Change a volunteers' team, or give it a new leader",
                                 "foldpost team show 42 --server alpha");
  auto& given = team.keep<TeamOptions>();
  const auto on_team = [&](const char* name, const char* purpose, const char* example) {
    return target.on_server(team, name, purpose, example)
        .required("N", given.number, "The team's number");
  };
  on_team("show", "Show a team's name, link and leader", "foldpost team show 42 --server alpha")
      .action([&] { show_team(target, given.number, target.connect().team(given.number)); });
  on_team("edit", "Change a team, on the server that keeps teams",
          "foldpost team edit 42 --name 'Team 42' --url '' --server alpha")
      .option("--name NAME", given.change.name, "One that no other team has")
      .option("--url URL", given.change.url, "Its web page; '' removes it")
      .option("--description TEXT", given.change.description,
              "A paragraph for its page; '' removes it")
      .action([&] { change_team(target, given); });
  on_team("reassign", "Give a team, or a number that has none, a new leader",
          "foldpost team reassign 42 --to 5f0c... --server alpha")
      .required("--to KEY", given.leader, "What 'foldpost-client donor' prints for them")
      .action([&] { change_team(target, given); });
}

}  // namespace foldpost
