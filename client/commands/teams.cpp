#include "client/commands/teams.hpp"

#include "client/errand.hpp"
#include "common/protocol/donor_flags.hpp"
#include "common/protocol/names.hpp"

namespace foldpost {
namespace {

std::int64_t number_of(const TeamRequest& request, const Errand& errand) {
  const std::int64_t number = request.number.value_or(errand.settings().team);
  if (number == 0) throw BadInput("team 0 is for those in no team: give a team's number");
  require_between("the team's number", number, 1, kMaxTeam);
  return number;
}

TeamChange change_of(const TeamRequest& request) {
  return {
      .name = request.name.transform([](const auto& name) { return std::string(trimmed(name)); }),
      .url = request.url.transform(one_line),
      .description = request.description.transform(one_line),
      .leader = request.leader.transform(parse_donor_key)};
}

TeamSummary require_team(std::optional<TeamSummary> team, std::int64_t number) {
  if (!team)
    throw BadInput("there is no team {}: 'foldpost-client team create' founds one", number);
  return *std::move(team);
}

TeamSummary send(ServerLink& link, const TeamChange& change, const PrivateKey& key) {
  const auto reply =
      link.post<TeamReply>(route::kTeams, Signed<TeamChange>::sign(change, key).envelope());
  return require_team(reply.team, change.team.value_or(0));
}

void print(const ControlRequest& control, const TeamSummary& team, const Errand& errand) {
  if (control.json) {
    fmt::println("{}", encode(team));
  } else {
    fmt::print("{}{}", describe(team),
               team.leader == errand.key().public_key() ? "You lead it.\n" : "");
  }
}

}  // namespace

void create_team(const ControlRequest& control, const TeamRequest& request) {
  Errand errand(control.folder);
  TeamChange change = change_of(request);
  change.founder_name = errand.settings().name;
  check_change(change);
  TeamSummary team;
  errand.with_team_server([&](ServerLink& link) { team = send(link, change, errand.key()); });
  print(control, team, errand);
  if (control.json) return;
  fmt::println(
      "Your passkey is what makes you its leader, so keep a copy of it.\n"
      "To work for it, run 'foldpost-client config team {0}'. Others join with --team {0}.",
      team.number);
}

void show_team(const ControlRequest& control, const TeamRequest& request) {
  Errand errand(control.folder);
  const std::int64_t number = number_of(request, errand);
  print(control, require_team(errand.look_up_team(number), number), errand);
}

void change_team(const ControlRequest& control, const TeamRequest& request) {
  Errand errand(control.folder);
  const std::int64_t number = number_of(request, errand);
  TeamChange change = change_of(request);
  change.team = number;
  check_change(change);
  TeamSummary team;
  errand.with_team_server([&](ServerLink& link) {
    change.after = fetch_team(link, number).value_or(TeamSummary{}).version;
    team = send(link, change, errand.key());
  });
  print(control, team, errand);
}

}  // namespace foldpost
