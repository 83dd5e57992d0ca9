#include "client/page/join_routes.hpp"

#include <ranges>
#include "client/setup/joining.hpp"

namespace foldpost {
namespace {

struct NetworkView {
  std::optional<std::string> title;
  std::optional<std::string> description;
  std::string fingerprint;
  std::vector<std::string> servers;
  std::optional<std::int64_t> team;
};

struct TeamSearch {
  JoinRequest join;
  std::string text;
};

struct JoinReply {
  /// With any, nothing was done.
  std::vector<SettingMistake> mistakes;
};

NetworkView view_network(const JoinRequest& request) {
  const auto directory = look_at_network(request);
  const JoinLink own = JoinLink::to(directory);
  return {.title = directory->title,
          .description = directory->description,
          .fingerprint = own.root_fingerprint.hex().substr(0, kFingerprintDigitsShown),
          .servers = {std::from_range, own.servers | std::views::transform(&HostAndPort::text)},
          .team = JoinLink::parse(request.link).team};
}

}  // namespace

void add_join_routes(Router& router, const PageContext& page) {
  page.add_quick_call<Nothing>(router, "view", [](const Nothing& nothing) { return nothing; });
  page.add_call<JoinRequest>(router, "network", view_network);
  page.add_call<TeamSearch>(router, "teams", [](const TeamSearch& asked) {
    return search_teams(asked.join, {.text = asked.text});
  });
  page.add_call<JoinRequest>(router, "join", [page](const JoinRequest& request) {
    JoinReply reply{.mistakes = find_mistakes(request)};
    if (reply.mistakes.empty()) join(request, page.folder);
    return reply;
  });
}

}  // namespace foldpost
