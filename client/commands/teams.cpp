#include "client/commands/commands.hpp"
#include "client/commands/donor_calls.hpp"
#include "common/records/donor_flags.hpp"
#include "common/records/names.hpp"

namespace foldpost {
namespace {

std::int64_t number_of(const TeamRequest& request, const DonorCalls& calls) {
  const std::int64_t number = request.number.value_or(calls.settings().team);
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

TeamSummary send(ServerLink& link, const TeamChange& change, const PrivateKey& key,
                 const std::optional<DonorName>& founder = {}) {
  const auto reply = link.post<TeamReply>(
      route::kTeams, Signed<TeamChange>::sign(change, key, founder).envelope());
  return require_team(reply.team, change.team.value_or(0));
}

void print(const ControlRequest& control, const TeamSummary& team, const DonorCalls& calls) {
  if (control.json) {
    fmt::println("{}", encode(team));
  } else {
    fmt::print("{}{}", describe(team),
               team.leader == calls.key().public_key() ? "You lead it.\n" : "");
  }
}

}  // namespace

void create_team(const ControlRequest& control, const TeamRequest& request) {
  DonorCalls calls(control.folder);
  TeamChange change = change_of(request);
  const auto founder = DonorName::of(calls.key().public_key(), calls.settings().name);
  change.founder_name = founder.alias();
  check_change(change);
  TeamSummary team;
  calls.with_team_server(
      [&](ServerLink& link) { team = send(link, change, calls.key(), founder); });
  print(control, team, calls);
  if (control.json) return;
  fmt::println(
      "Your passkey is what makes you its leader, so keep a copy of it.\n"
      "To work for it, run 'foldpost-client config team {0}'. Others join with --team {0}.",
      team.number);
}

void show_team(const ControlRequest& control, const TeamRequest& request) {
  DonorCalls calls(control.folder);
  const std::int64_t number = number_of(request, calls);
  print(control, require_team(calls.look_up_team(number), number), calls);
}

void change_team(const ControlRequest& control, const TeamRequest& request) {
  DonorCalls calls(control.folder);
  const std::int64_t number = number_of(request, calls);
  TeamChange change = change_of(request);
  change.team = number;
  check_change(change);
  TeamSummary team;
  calls.with_team_server([&](ServerLink& link) {
    change.after = fetch_team(link, number).value_or(TeamSummary{}).version;
    team = send(link, change, calls.key());
  });
  print(control, team, calls);
}

}  // namespace foldpost
