#include "common/records/teams.hpp"

#include <boost/url/parse.hpp>
#include "common/records/names.hpp"

namespace foldpost {
namespace {

void check_url(const std::string& url) {
  check_label("the link", url, kMaxTeamUrlBytes);
  // Browsers take letters beyond ASCII in a link, and the parser does not.
  std::string ascii = url;
  std::ranges::replace_if(ascii, [](unsigned char byte) { return byte > 0x7F; }, 'x');
  const auto parsed = boost::urls::parse_uri(ascii);
  using boost::urls::scheme;
  if (!parsed || (parsed->scheme_id() != scheme::https && parsed->scheme_id() != scheme::http) ||
      parsed->encoded_host().empty() || parsed->has_userinfo()) {
    throw BadInput("the link is '{}', but must be a web address such as https://example.org/team",
                   url);
  }
}

bool has_text(const std::optional<std::string>& text) {
  return text && !text->empty();
}

void apply(const std::optional<std::string>& change, std::optional<std::string>& field) {
  if (change) field = has_text(change) ? change : std::nullopt;
}

}  // namespace

void check_change(const TeamChange& change) {
  if (change.team) require_between("the team's number", *change.team, 1, kMaxTeam);
  if (change.name) check_label("the team's name", *change.name);
  if (change.founder_name) check_label("the founder's name", *change.founder_name);
  if (const std::string url = change.url.value_or(""); !url.empty()) check_url(url);
  if (const std::string text = change.description.value_or(""); !text.empty()) {
    check_label("the description", text, kMaxTeamDescriptionBytes);
  }
  if (!change.team && !change.name) throw BadInput("a new team needs a name");
  if (!change.name && !change.url && !change.description && !change.leader) {
    throw BadInput("nothing to change: give a name, a link, a description or a leader");
  }
}

Team changed_team(const std::optional<Team>& before, std::int64_t number,
                  const Signed<TeamChange>& change, const std::string& server, Time now) {
  const PublicKey first_leader = change->leader.value_or(change.signer());
  Team team = before.value_or(Team{.number = number,
                                   .name = unfounded_name(number),
                                   .leader = first_leader,
                                   .founder = first_leader,
                                   .founder_name = change->founder_name,
                                   .founded_at = now});
  ++team.version;
  team.name = change->name.value_or(team.name);
  apply(change->url, team.url);
  apply(change->description, team.description);
  team.leader = change->leader.value_or(team.leader);
  team.changed_at = now;
  team.server = server;
  team.change = change.envelope();
  team.change.donor_name.reset();
  return team;
}

bool outranks(const Envelope& team, const Envelope& other) {
  const auto place = [](const Envelope& record) {
    const auto read = record.peek<Team>();
    return std::tuple(-read.founded_at.time_since_epoch(), read.version, read.changed_at,
                      record.hash());
  };
  return place(team) > place(other);
}

std::string unfounded_name(std::int64_t number) {
  return number == 0 ? "Default" : fmt::format("Team {}", number);
}

std::optional<std::int64_t> unfounded_number(std::string_view name) {
  std::int64_t number = 0;
  std::from_chars(name.begin() + (name.rfind(' ') + 1), name.end(), number);
  return lower_case(unfounded_name(number)) == name ? std::optional(number) : std::nullopt;
}

TeamSummary summary_of(const Team& team) {
  return {.number = team.number,
          .version = team.version,
          .name = team.name,
          .url = team.url,
          .description = team.description,
          .leader = team.leader};
}

std::string describe(const TeamSummary& team) {
  std::string text = fmt::format("Team {}: {}\n", team.number, printable(team.name));
  if (team.url) text += fmt::format("Link: {}\n", printable(*team.url));
  if (team.description) {
    text +=
        fmt::format("Description: {}\n", printable(*team.description, kMaxTeamDescriptionBytes));
  }
  return text + fmt::format("Leader's donor key: {}\n", team.leader);
}

}  // namespace foldpost
