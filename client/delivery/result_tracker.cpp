#include "client/delivery/result_tracker.hpp"

#include <spdlog/spdlog.h>

#include <ranges>

#include "common/delivery/courier.hpp"
#include "common/delivery/second_copy.hpp"
#include "common/records/chain.hpp"

namespace foldpost {
namespace {

/// Most results have their verdict and their second copy by then.
constexpr Duration kFirstQuestionAfter = 4s;
constexpr Duration kLongestWaitWhileKeeping = 10min;
constexpr Duration kLongestWaitForVerdicts = 1h;
constexpr Duration kWaitBeforeExit = 4s;
constexpr Duration kWaitWhileWatched = 5s;
constexpr Duration kAskBeforeExitEvery = 250ms;
constexpr Duration kKeepAtMost = 14 * 24h;
constexpr std::int64_t kMaxCopyReportsBytes = kMiB;

}  // namespace

void ResultTracker::send_again(const Parcel& result, ServerLink& link) {
  const Ticket& ticket = *result.ticket;
  if (parts_.space.transfer_room().value_or(kMaxResultBytes) <
      with_overhead(total_size(result.manifest->files)))
    return;
  const fs::path folder = parts_.units.kept_folder(ticket.id);
  const Delivery answer = deliver(
      result, [&](const FileRef& file) { return os::ReadableFile(folder / file.name); }, link);
  if (const auto* retry = std::get_if<RetryAfter>(&answer)) {
    spdlog::warn("{}: cannot send it to {} again: {}", ticket.label(), link.server(),
                 retry->reason);
  } else if (std::holds_alternative<Signed<Refusal>>(answer)) {
    parts_.units.drop_kept(ticket.id);
  } else {
    spdlog::info("{}: sent it again, as {} had lost it", ticket.label(), link.server());
  }
}

bool ResultTracker::send_state(const Ticket& ticket, const Hash& state,
                               const std::stop_token& stop) {
  const fs::path path = parts_.units.states_folder(ticket.id) / stretch_state_name(state);
  if (!fs::exists(path)) return true;
  const os::ReadableFile file(path);
  if (parts_.space.transfer_room().value_or(kMaxResultBytes) < with_overhead(file.size()))
    return true;
  if (!parts_.servers.health.may_try(ticket.origin)) return false;
  std::int64_t sent = 0;
  try {
    parts_.servers.link_to(ticket.origin, stop)
        .send({.method = "PUT",
               .target = fmt::format(route::kStretchState, ticket.id),
               .source =
                   [&](std::span<char> buffer) {
                     const std::size_t size = file.read(sent, buffer).size();
                     sent += static_cast<std::int64_t>(size);
                     return size;
                   },
               .source_size = file.size()});
    spdlog::info("{}: sent the start of a stretch, for another donor to replay", ticket.label());
    return true;
  } catch (const Error& failure) {
    spdlog::debug("{}: cannot send the start of a stretch: {}", ticket.label(), failure.what());
    const auto* reply = dynamic_cast<const HttpError*>(&failure);
    return reply != nullptr &&
           (reply->status == Status::not_found || reply->status == Status::bad_request);
  }
}

bool ResultTracker::send_wanted_states(const std::stop_token& stop) {
  bool has_any_left = false;
  for (const TicketId& id : parts_.units.with_states()) {
    const SettledUnit settled = parts_.units.find_settled(id).value_or(SettledUnit());
    const Whereabouts news = settled.whereabouts.value_or(Whereabouts());
    const auto kept_since = fs::last_write_time(parts_.units.states_folder(id));
    if (fs::file_time_type::clock::now() - kept_since > kKeepAtMost ||
        (news.outcome && (!news.wanted_state ||
                          send_state(settled.ticket.peek<Ticket>(), *news.wanted_state, stop)))) {
      parts_.units.drop_states(id);
    } else {
      has_any_left = true;
    }
  }
  return has_any_left;
}

void ResultTracker::take_reply(const WhereaboutsQuery& query, std::span<const Parcel> kept,
                               const WhereaboutsReply& reply, ServerLink& link) {
  for (const Whereabouts& news : reply.results) {
    if (std::ranges::contains(query.tickets, news.ticket))
      parts_.history.update(parts_.units.note(news));
  }
  for (const CopyReport& report : reply.copies) {
    const auto result =
        std::ranges::find(kept, report.ticket, [](const Parcel& each) { return each.ticket->id; });
    if (result == kept.end()) continue;
    if (is_safe_to_drop(*result, report, *link.directory())) {
      parts_.units.drop_kept(report.ticket);
    } else if (must_offer_again(*result, report)) {
      send_again(*result, link);
    }
  }
}

std::vector<Parcel> ResultTracker::ask(const std::string& server, const Questions& questions,
                                       const std::stop_token& stop) {
  std::span<const Parcel> kept = questions.kept;
  std::vector<TicketId> unjudged = questions.unjudged;
  try {
    ServerLink link = parts_.servers.link_to(server, stop);
    while (!(kept.empty() && unjudged.empty()) && parts_.servers.health.may_try(server)) {
      const auto some = kept.first(std::min(kept.size(), WhereaboutsQuery::kMaxTickets));
      WhereaboutsQuery query{.tickets = std::exchange(unjudged, {})};
      for (const Parcel& result : some) query.kept.push_back(result.ticket->id);
      take_reply(query, some,
                 link.post<WhereaboutsReply>(route::kWhereabouts, query, kMaxCopyReportsBytes),
                 link);
      kept = kept.subspan(some.size());
    }
  } catch (const std::exception& failure) {
    spdlog::debug("cannot ask {} about our results: {}", server, failure.what());
  }
  return {std::from_range, kept};
}

std::map<std::string, ResultTracker::Questions> ResultTracker::open_questions() {
  std::map<std::string, Questions> questions;
  const auto directory = parts_.servers.directory.current();
  for (const UnitStatus& unit : parts_.history.summary().latest | std::views::reverse) {
    if (!unit.whereabouts || unit.outcome) continue;
    const ServerEntry* signer = directory->find(unit.answered_by.value_or(""));
    auto& tickets =
        questions[signer != nullptr && !signer->retired() ? signer->name : unit.origin].unjudged;
    if (tickets.size() < WhereaboutsQuery::kMaxTickets) tickets.push_back(unit.ticket);
  }
  for (const Parcel& result : parts_.units.kept()) {
    const auto kept_since = fs::last_write_time(parts_.units.kept_folder(result.ticket->id));
    if (fs::file_time_type::clock::now() - kept_since > kKeepAtMost) {
      parts_.units.drop_kept(result.ticket->id);
    } else if (result.earlier_receipt) {
      questions[(*result.earlier_receipt)->server].kept.push_back(result);
    }
  }
  return questions;
}

void ResultTracker::look_for_unreached_servers(const std::stop_token& stop) {
  if (!parts_.space.may_spend_on_extras()) return;
  for (const std::string& server : parts_.servers.health.unreached()) {
    try {
      parts_.servers.link_to(server, stop, kWaitWhileWatched)
          .post<WhereaboutsReply>(route::kWhereabouts, WhereaboutsQuery());
      parts_.servers.health.succeeded(server);
    } catch (const Error& failure) {
      spdlog::debug("{} is still out of reach: {}", server, failure.what());
    }
  }
}

void ResultTracker::note_watcher() {
  watched_at_ = parts_.clock.steady();
}

bool ResultTracker::ask_about_all(const std::stop_token& stop) {
  const auto by_signer = open_questions();
  if (!parts_.space.may_spend_on_extras()) return false;
  // While a signer is away, the origin can tell who has a copy.
  std::map<std::string, Questions> by_origin;
  bool has_answer = false;
  for (const auto& [signer, questions] : by_signer) {
    const auto unanswered = ask(signer, questions, stop);
    has_answer |= unanswered.size() < questions.kept.size();
    for (const Parcel& result : unanswered) {
      if (result.ticket->origin != signer) by_origin[result.ticket->origin].kept.push_back(result);
    }
  }
  for (const auto& [origin, questions] : by_origin)
    has_answer |= ask(origin, questions, stop).size() < questions.kept.size();
  return send_wanted_states(stop) || (has_answer && parts_.units.kept_bytes() > 0);
}

void ResultTracker::run(const std::stop_token& stop) {
  Random random = fresh_random();
  std::int64_t receipts_seen = -1;
  Duration wait = kFirstQuestionAfter;
  Instant next = parts_.clock.steady() + wait;
  Instant asked_at;
  const auto after_wait = [&] {
    return parts_.clock.steady() + (wait * std::uniform_int_distribution(75, 100)(random) / 100);
  };
  while (!stop.stop_requested() && !may_exit_) {
    const auto seen = parts_.changed.mark();
    if (const auto receipts = parts_.history.receipts();
        std::exchange(receipts_seen, receipts) != receipts) {
      wait = kFirstQuestionAfter;
      next = std::min(next, after_wait());
    }
    const bool is_watched = watched_at_.load() > asked_at;
    if (is_watched) next = std::min(next, asked_at + kWaitWhileWatched);
    const bool is_exiting = is_exiting_;
    if (!is_exiting && parts_.clock.steady() < next) {
      parts_.changed.wait(seen, std::min(next - parts_.clock.steady(), kWaitWhileWatched), stop);
      continue;
    }
    bool is_worth_asking_again = false;
    wait = std::min(2 * wait, kLongestWaitForVerdicts);
    asked_at = parts_.clock.steady();
    try {
      if (is_watched) look_for_unreached_servers(stop);
      is_worth_asking_again = ask_about_all(stop);
      if (is_worth_asking_again || parts_.units.kept_bytes() > 0)
        wait = std::min(wait, kLongestWaitWhileKeeping);
    } catch (const std::exception& failure) {
      spdlog::debug("cannot look after our results: {}", failure.what());
    }
    next = after_wait();
    may_exit_ = is_exiting && !is_worth_asking_again;
    if (is_exiting && is_worth_asking_again) os::pause_for(kAskBeforeExitEvery, stop);
  }
  parts_.changed.raise();
}

void ResultTracker::wait_before_exit(Instant latest) {
  is_exiting_ = true;
  parts_.changed.raise();
  for (const Instant until = std::min(parts_.clock.steady() + kWaitBeforeExit, latest);;) {
    const auto seen = parts_.changed.mark();
    if (may_exit_ || parts_.clock.steady() >= until) return;
    parts_.changed.wait(seen, until - parts_.clock.steady(), {});
  }
}

}  // namespace foldpost
