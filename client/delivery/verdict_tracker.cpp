#include "client/delivery/verdict_tracker.hpp"

#include <spdlog/spdlog.h>

#include <ranges>

namespace foldpost {
namespace {

/// Most results have their verdict by then.
constexpr Duration kFirstWait = 4s;
constexpr Duration kLongestWait = 1h;

}  // namespace

/// The server that signed a receipt hears of the verdict too, and was up when the origin was not.
std::map<std::string, WhereaboutsQuery> VerdictTracker::open_questions() const {
  const auto directory = servers.directory.current();
  std::map<std::string, WhereaboutsQuery> questions;
  for (const UnitStatus& unit : history.summary().latest | std::views::reverse) {
    if (!unit.whereabouts || unit.outcome) continue;
    const ServerEntry* signer = directory->find(unit.answered_by.value_or(""));
    auto& tickets =
        questions[signer != nullptr && !signer->retired() ? signer->name : unit.origin].tickets;
    if (tickets.size() < WhereaboutsQuery::kMaxTickets) tickets.push_back(unit.ticket);
  }
  return questions;
}

void VerdictTracker::ask(const std::string& server, const WhereaboutsQuery& query,
                         const std::stop_token& stop) const {
  try {
    if (!servers.health.may_try(server) || !space.may_spend_on_extras()) return;
    const auto reply =
        servers.link_to(server, stop).post<WhereaboutsReply>(route::kWhereabouts, query);
    for (const Whereabouts& news : reply.results) {
      if (std::ranges::contains(query.tickets, news.ticket)) history.update(units.note(news));
    }
  } catch (const std::exception& failure) {
    // Nothing depends on it.
    spdlog::debug("cannot ask {} about our results: {}", server, failure.what());
  }
}

void VerdictTracker::run(const std::stop_token& stop) const {
  Random random = fresh_random();
  std::int64_t receipts_seen = -1;
  Duration wait = kFirstWait;
  Instant next = clock.steady() + kLongestWait;
  const auto after = [&](Duration longest) {
    return clock.steady() + (longest * std::uniform_int_distribution(75, 100)(random) / 100);
  };
  while (!stop.stop_requested()) {
    const auto seen = changed.mark();
    if (const auto receipts = history.receipts();
        std::exchange(receipts_seen, receipts) != receipts) {
      wait = kFirstWait;
      next = std::min(next, after(wait));
    }
    if (clock.steady() >= next) {
      for (const auto& [server, query] : open_questions()) ask(server, query, stop);
      wait = std::min(2 * wait, kLongestWait);
      next = after(wait);
    }
    changed.wait(seen, next - clock.steady(), stop);
  }
}

}  // namespace foldpost
