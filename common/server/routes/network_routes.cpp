#include "common/delivery/second_copy.hpp"
#include "common/server/intake/result_queue.hpp"
#include "common/server/routes/routes.hpp"
#include "common/server/stats/ticket_report.hpp"
#include "common/server/store/missing_files.hpp"
#include "common/server/store/sealed_files.hpp"

namespace foldpost {
namespace {

/// Well under a follower's stall limit.
constexpr Duration kLongestJournalWait = 20s;

}  // namespace

ServerEntry require_server(const Request& request, const Identity& self, std::string_view to) {
  const auto listed = self.directory.current();
  const ServerEntry* peer = listed->find_active(request.caller());
  if (peer == nullptr)
    throw HttpError(Status::forbidden, "only servers in the directory may {}", to);
  return *peer;
}

Task<Response> NetworkRoutes::get_directory(Request& /*request*/) const {
  co_return json_response(directory.current().envelope());
}

Task<Response> NetworkRoutes::put_directory(Request& request) const {
  const auto candidate = co_await admission.read<Envelope>(request, kMaxDirectoryBytes);
  co_await disk_workers.run([&] { directory.take(candidate.message); });
  co_return Response{.body = "{}"};
}

std::optional<TicketRecords> NetworkRoutes::find_records(Transaction& tx, const TicketId& id) const
    try {
  return segments.find(tx, id);
} catch (const HttpError&) {
  return std::nullopt;
}

std::vector<CopyReport> NetworkRoutes::read_copies(Transaction& tx, const PublicKey& host,
                                                   const std::vector<TicketId>& kept) const {
  require_between("the number of kept results", kept.size(), 0, WhereaboutsQuery::kMaxTickets);
  std::vector<CopyReport> reports;
  // Peers may be about to show that we, or they, have it.
  if (!peers.agree_that_we_lack_nothing()) return reports;
  for (const TicketId& id : kept) {
    const auto records = find_records(tx, id);
    if (!records) continue;
    const TicketHistory history = records->history();
    if (history.ticket && history.ticket->record.host != host) continue;
    const auto held = result_queue::held_manifest(tx, id);
    const auto files = held ? result_queue::files_to_hold(tx, *held)
                            : sealed_files::held_by(tx, id, records->result_files());
    const bool has_files = (held || !files.empty()) && !missing_files::has_any_of(tx, files);
    reports.push_back(report_copies(id, history, self.name, has_files, peers.reached()));
  }
  return reports;
}

Task<Response> NetworkRoutes::post_whereabouts(Request& request) const {
  const PublicKey host = request.caller();
  const auto query = co_await admission.read<WhereaboutsQuery>(request);
  co_return json_response(co_await database.read([&](Transaction& tx) {
    require_between("the number of tickets", query.message.tickets.size(), 0,
                    WhereaboutsQuery::kMaxTickets);
    WhereaboutsReply reply;
    for (const TicketId& id : query.message.tickets) {
      if (auto found =
              whereabouts_of(find_records(tx, id).value_or(TicketRecords()).history(), host))
        reply.results.push_back(*std::move(found));
    }
    reply.copies = read_copies(tx, host, query.message.kept);
    return reply;
  }));
}

Task<Response> NetworkRoutes::post_journal(Request& request) const {
  const ServerEntry peer = require_server(request, self, "follow the journal");
  const auto query = decode<JournalQuery>(co_await request.read_body(kMaxMessageBytes));
  const std::int64_t position = query.after.value_or(Cursor()).position;
  peers.note_call_from(peer.name, position);
  if (query.wait.value_or(false)) co_await barrier.let_page_fill(peer, position);
  const auto read_page = [&](Transaction& tx) {
    // First, so that the snapshot is no older than what we know of following that peer.
    PeerHealth ours = health.health_for_peer(tx, peer.name);
    JournalPage page = journal_table::page(tx, query);
    page.health = std::move(ours);
    return page;
  };
  const auto seen = journal.grew().mark();
  JournalPage page = co_await database.read(read_page);
  if (query.wait.value_or(false) && page.next == query.after) {
    const bool news_is_near =
        query.wait_briefly.value_or(false) || (page.health && !page.health->caught_up);
    co_await net::wait_for(journal.grew(), seen, news_is_near ? 1s : kLongestJournalWait);
    page = co_await database.read(read_page);
  }
  co_return json_response(page);
}

void NetworkRoutes::add_to(Router& router) const {
  router.add("GET", route::kDirectory, &NetworkRoutes::get_directory, *this);
  router.add("PUT", route::kDirectory, &NetworkRoutes::put_directory, *this);
  router.add("POST", route::kWhereabouts, &NetworkRoutes::post_whereabouts, *this);
  router.add("POST", route::kJournal, &NetworkRoutes::post_journal, *this);
}

}  // namespace foldpost
