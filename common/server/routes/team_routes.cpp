#include <spdlog/spdlog.h>

#include "common/server/journal/fold_case.hpp"
#include "common/server/journal/ledger_tables.hpp"
#include "common/server/journal/registers.hpp"
#include "common/server/routes/routes.hpp"
#include "common/server/stats/sum_tables.hpp"

namespace foldpost {
namespace {

/// The checks and the write of one change, in one transaction.
class TeamEdit {
 public:
  TeamEdit(Transaction& tx, const TeamRoutes& server, Signed<TeamChange> change, bool by_staff)
      : tx_(tx), server_(server), change_(std::move(change)), by_staff_(by_staff) {}

  Team found(std::int64_t lowest_free) {
    const PublicKey leader = change_->leader.value_or(change_.signer());
    // A founder whose reply was lost asks again.
    const auto same = registers::team_named(tx_, change_->name.value_or(""));
    if (same && same->leader == leader && same->version == 1) return *same;
    if (!by_staff_ && leader != change_.signer())
      throw BadInput("a new team's leader is its founder");
    if (!by_staff_ && registers::count_founded_by(tx_, leader) >= kMaxTeamsFounded) {
      throw HttpError(Status::conflict, "a donor may found {} teams at most", kMaxTeamsFounded);
    }
    std::int64_t number = lowest_free;
    while (registers::team(tx_, number) || stats::has_points(tx_, number)) ++number;
    return write(std::nullopt, number);
  }

  Team change(std::int64_t number) {
    const auto before = registers::team(tx_, number);
    if (!before && !(by_staff_ && change_->leader)) {
      throw HttpError(Status::not_found, "there is no team {}", number);
    }
    if (before && !by_staff_ && before->leader != change_.signer()) {
      throw HttpError(
          Status::forbidden,
          "only the leader of team {}, or staff, may change it: its leader has another passkey",
          number);
    }
    if (change_->after != (before ? before->version : 0)) {
      throw HttpError(Status::conflict, "team {} has just been changed: look at it, and try again",
                      number);
    }
    // Nobody holds a mistyped key, so the team would be lost.
    if (const auto& heir = change_->leader;
        heir && !by_staff_ && !has_returned_a_unit(tx_, *heir)) {
      throw BadInput(
          "no donor with the key {} has returned a unit: check it with them, or wait until they "
          "have",
          *heir);
    }
    return write(before, number);
  }

 private:
  void require_free(const std::string& name, std::int64_t number) {
    if (const auto other = registers::team_named(tx_, name); other && other->number != number) {
      throw HttpError(Status::conflict, "team {} is named {} already: choose another name",
                      other->number, other->name);
    }
    if (const auto other = unfounded_number(fold_case(name)); other && other != number) {
      throw HttpError(Status::conflict,
                      "the stats keep the name {} for team {}: choose another name", name, *other);
    }
  }

  Team write(std::optional<Team> before, std::int64_t number) {
    // An earlier release has signed the name itself, which must not be signed again.
    if (before && before->founder_name && registers::flags(tx_, before->founder).is_erased())
      before->founder_name = kHiddenName;
    if (const auto& name = change_->name) require_free(*name, number);
    const auto team = Signed<Team>::sign(
        changed_team(before, number, change_, server_.self.name, server_.clock.now()),
        server_.self.key, change_.envelope().donor_name);
    server_.journal.append(tx_, team.envelope());
    tx_.after_commit([team] {
      spdlog::info("team {} is at version {}: {}", team->number, team->version, team->name);
    });
    return *team;
  }

  Transaction& tx_;
  const TeamRoutes& server_;
  Signed<TeamChange> change_;
  bool by_staff_;
};

}  // namespace

void TeamRoutes::require_team_server() const {
  const auto directory = self.directory.current();
  if (directory->team_server != self.name) {
    throw HttpError(Status::conflict, "teams are kept by {}: ask that server",
                    directory->team_server.value_or("a work server"));
  }
}

Task<std::int64_t> TeamRoutes::find_free_number() const {
  // The stats run behind the journal, and a founder must not be given points that are on their way.
  // Their first fill is too long to keep a worker waiting.
  if (stats_keeper.caught_up().mark() == 0 ||
      !co_await disk_workers.run([this] { return stats_keeper.step(); })) {
    throw HttpError(Status::unavailable, 1s, "{} is still adding up its records: try again soon",
                    self.name);
  }
  co_return co_await database.read(stats::lowest_free_team);
}

Task<Response> TeamRoutes::post_change(Request& request) const {
  const auto body = co_await read_own_record(request, admission, self, peers);
  const auto change = Signed<TeamChange>::verify(body.message);
  // A key that is limited or removed is told so, not taken for a donor's.
  const bool by_staff = staff.knows(change.signer());
  if (by_staff) staff.require_unlimited(request);
  check_change(*change);
  if (const auto& founder = body.message.donor_name) {
    check_label("the founder's name", founder->name);
    if (founder->donor != change.signer()) throw BadInput("the founder's name is another donor's");
  }
  require_team_server();
  admission.count_free_record(request);
  // Looked for beside the writer, which then only has to confirm it.
  std::int64_t lowest_free = 0;
  if (!change->team) lowest_free = co_await find_free_number();
  co_return json_response(co_await database.transact([&](Transaction& tx) {
    if (by_staff) staff.require_unlimited(request).record(tx, "changed a team: " + encode(*change));
    TeamEdit edit(tx, *this, change, by_staff);
    const auto& number = change->team;
    return TeamReply{.team = summary_of(number ? edit.change(*number) : edit.found(lowest_free))};
  }));
}

Task<Response> TeamRoutes::get_team(Request& request) const {
  const std::int64_t number = parse_integer("the team's number", request.captures[0]);
  co_return json_response(co_await database.read([&](Transaction& tx) {
    return TeamReply{.team = registers::team(tx, number).transform(summary_of)};
  }));
}

Task<Response> TeamRoutes::post_search(Request& request) const {
  const auto query = co_await admission.read<TeamQuery>(request);
  check_label("the text to look for", query.message.text);
  co_return json_response(co_await database.read([&](Transaction& tx) {
    const auto found = registers::teams_like(tx, query.message.text);
    return TeamList{.teams = {std::from_range, found | std::views::transform(summary_of)}};
  }));
}

void TeamRoutes::add_to(Router& router) const {
  router.add("POST", route::kTeams, &TeamRoutes::post_change, *this);
  router.add("GET", route::kTeam, &TeamRoutes::get_team, *this);
  router.add("POST", route::kTeamSearch, &TeamRoutes::post_search, *this);
}

}  // namespace foldpost
