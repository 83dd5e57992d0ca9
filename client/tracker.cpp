#include "client/tracker.hpp"

#include <spdlog/spdlog.h>

#include <ranges>

#include "client/room.hpp"

namespace foldpost {
namespace {

/// Most results have their verdict by then.
constexpr Duration kFirstWait = 4s;
constexpr Duration kLongestWait = 1h;

/// The server that signed a receipt hears of the verdict too, and was up when the origin was not.
std::map<std::string, WhereaboutsQuery> open_questions(Host& host) {
  const auto directory = host.directory.current();
  std::map<std::string, WhereaboutsQuery> questions;
  for (const UnitStatus& unit : host.history.summary().latest | std::views::reverse) {
    if (!unit.whereabouts || unit.outcome) continue;
    const ServerEntry* signer = directory->find(unit.answered_by.value_or(""));
    auto& tickets =
        questions[signer != nullptr && !signer->retired() ? signer->name : unit.origin].tickets;
    if (tickets.size() < WhereaboutsQuery::kMaxTickets) tickets.push_back(unit.ticket);
  }
  return questions;
}

void ask(Host& host, const std::string& server, const WhereaboutsQuery& query,
         const std::stop_token& stop) {
  try {
    if (!host.servers.may_try(server) || !may_spend_on_extras(host)) return;
    const auto reply =
        host.link_to(server, stop).post<WhereaboutsReply>(route::kWhereabouts, query);
    for (const Whereabouts& news : reply.results) {
      if (std::ranges::contains(query.tickets, news.ticket))
        host.history.update(host.units.note(news));
    }
  } catch (const std::exception& failure) {
    // Nothing depends on it, and a server of an earlier release has no such route.
    spdlog::debug("cannot ask {} about our results: {}", server, failure.what());
  }
}

}  // namespace

void track_results(const std::stop_token& stop, Host& host) {
  Random random = fresh_random();
  std::int64_t receipts_seen = -1;
  Duration wait = kFirstWait;
  Instant next = host.clock.steady() + kLongestWait;
  const auto after = [&](Duration longest) {
    return host.clock.steady() + (longest * std::uniform_int_distribution(75, 100)(random) / 100);
  };
  while (!stop.stop_requested()) {
    const auto seen = host.changed.mark();
    if (const auto receipts = host.history.receipts();
        std::exchange(receipts_seen, receipts) != receipts) {
      wait = kFirstWait;
      next = std::min(next, after(wait));
    }
    if (host.clock.steady() >= next) {
      for (const auto& [server, query] : open_questions(host)) ask(host, server, query, stop);
      wait = std::min(2 * wait, kLongestWait);
      next = after(wait);
    }
    host.changed.wait(seen, next - host.clock.steady(), stop);
  }
}

}  // namespace foldpost
