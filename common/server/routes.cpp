#include "common/server/routes.hpp"

#include "common/server/backup_routes.hpp"
#include "common/server/depot/file_routes.hpp"
#include "common/server/donor_routes.hpp"
#include "common/server/drain.hpp"
#include "common/server/health.hpp"
#include "common/server/processes/referral.hpp"
#include "common/server/processes/relay.hpp"
#include "common/server/staff_routes.hpp"
#include "common/server/stats/ticket_report.hpp"
#include "common/server/team_routes.hpp"

namespace foldpost {
namespace {

using net::HttpError;
using net::json_response;
using net::Request;
using net::Response;
using net::Status;

/// Well under a follower's stall limit.
constexpr Duration kLongestJournalWait = 20s;

Task<Response> get_directory(Node& node, Request& /*request*/) {
  co_return json_response(node.directory.current().envelope());
}

Task<Response> put_directory(Node& node, Request& request) {
  const auto candidate = co_await node.gate.read<Envelope>(request, kMaxDirectoryBytes);
  co_await node.disk_workers.run([&] { node.directory.take(candidate.message); });
  co_return Response{.body = "{}"};
}

Task<Response> post_whereabouts(Node& node, Request& request) {
  const PublicKey host = request.caller();
  const auto query = co_await node.gate.read<WhereaboutsQuery>(request);
  co_return json_response(co_await node.database.read(
      [&](Transaction& tx) { return read_whereabouts(tx, host, query.message); }));
}

Task<Response> post_journal(Node& node, Request& request) {
  const auto directory = node.directory.current();
  const ServerEntry* peer = directory->find_active(request.caller());
  if (peer == nullptr) {
    throw HttpError(Status::forbidden, "only servers in the directory may follow the journal");
  }
  const auto query = decode<JournalQuery>(co_await request.read_body(kMaxMessageBytes));
  node.peers.note_call_from(peer->name, query.after.value_or(Cursor()).position);
  const auto read_page = [&](Transaction& tx) {
    // First, so that the snapshot is no older than what we know of following that peer.
    PeerHealth health = health_for_peer(tx, node, peer->name);
    JournalPage page = Journal::page(tx, query);
    if (query.with_health.value_or(false)) page.health = std::move(health);
    return page;
  };
  const auto seen = node.journal.grew().mark();
  JournalPage page = co_await node.database.read(read_page);
  if (query.wait.value_or(false) && page.next == query.after) {
    const bool news_is_near = page.health && !page.health->caught_up;
    co_await net::wait_for(node.journal.grew(), seen, news_is_near ? 1s : kLongestJournalWait);
    page = co_await node.database.read(read_page);
  }
  co_return json_response(page);
}

}  // namespace

net::Router server_routes(Node& node, ServerRole& role) {
  net::Router router;
  router.add("GET", route::kDirectory, std::bind_front(get_directory, std::ref(node)));
  router.add("PUT", route::kDirectory, std::bind_front(put_directory, std::ref(node)));
  add_file_routes(router, node, node.intake);
  add_referral_route(router, node, node.registrar);
  router.add("POST", route::kWhereabouts, std::bind_front(post_whereabouts, std::ref(node)));
  router.add("POST", route::kJournal, std::bind_front(post_journal, std::ref(node)));
  add_staff_routes(router, node, role);
  add_drain_routes(router, node);
  add_backup_routes(router, node);
  add_team_routes(router, node);
  add_donor_routes(router, node);
  role.add_routes(router);
  router.start_with([&node](Request& request) {
    take_as_relayed(request, node.folder.key.public_key());
    node.gate.limit_caller(request);
  });
  router.finish_with([&node](Response& response) {
    response.headers[kDirectoryVersionHeader] = std::to_string(node.directory.current()->version);
  });
  return router;
}

}  // namespace foldpost
