#include "client/delivery/copy_keeper.hpp"

#include <spdlog/spdlog.h>

#include <ranges>

#include "common/delivery/courier.hpp"
#include "common/delivery/second_copy.hpp"

namespace foldpost {
namespace {

/// Most results have their second copy by then.
constexpr Duration kFirstQuestionAfter = 4s;
constexpr Duration kLongestBetweenQuestions = 10min;
constexpr Duration kWaitBeforeExit = 4s;
constexpr Duration kAskBeforeExitEvery = 250ms;
constexpr Duration kKeepAtMost = 14 * 24h;
constexpr std::int64_t kMaxCopyReportsBytes = kMiB;

}  // namespace

void CopyKeeper::send_again(const Parcel& result, ServerLink& link) {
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

std::vector<Parcel> CopyKeeper::ask(const std::string& server, std::span<const Parcel> results,
                                    const std::stop_token& stop) {
  try {
    ServerLink link = parts_.servers.link_to(server, stop);
    while (!results.empty() && parts_.servers.health.may_try(server)) {
      const auto some = results.first(std::min(results.size(), WhereaboutsQuery::kMaxTickets));
      WhereaboutsQuery query;
      for (const Parcel& result : some) query.kept.push_back(result.ticket->id);
      for (const CopyReport& report :
           link.post<WhereaboutsReply>(route::kWhereabouts, query, kMaxCopyReportsBytes).copies) {
        const auto result = std::ranges::find(some, report.ticket,
                                              [](const Parcel& each) { return each.ticket->id; });
        if (result == some.end()) continue;
        if (is_safe_to_drop(*result, report, *link.directory())) {
          parts_.units.drop_kept(report.ticket);
        } else if (must_offer_again(*result, report)) {
          send_again(*result, link);
        }
      }
      results = results.subspan(some.size());
    }
  } catch (const std::exception& failure) {
    spdlog::debug("cannot ask {} about the results that we keep: {}", server, failure.what());
  }
  return {std::from_range, results};
}

bool CopyKeeper::ask_about_all(const std::stop_token& stop) {
  // The server that signed a receipt knows best. While it is away, the origin can tell.
  std::map<std::string, std::vector<Parcel>> by_signer;
  std::map<std::string, std::vector<Parcel>> by_origin;
  for (const Parcel& result : parts_.units.kept()) {
    const auto kept_since = fs::last_write_time(parts_.units.kept_folder(result.ticket->id));
    if (fs::file_time_type::clock::now() - kept_since > kKeepAtMost) {
      parts_.units.drop_kept(result.ticket->id);
    } else if (result.earlier_receipt) {
      by_signer[(*result.earlier_receipt)->server].push_back(result);
    }
  }
  if (by_signer.empty() || !parts_.space.may_spend_on_extras()) return false;
  bool has_answer = false;
  for (const auto& [signer, results] : by_signer) {
    const auto unanswered = ask(signer, results, stop);
    has_answer |= unanswered.size() < results.size();
    for (const Parcel& result : unanswered) {
      if (result.ticket->origin != signer) by_origin[result.ticket->origin].push_back(result);
    }
  }
  for (const auto& [origin, results] : by_origin)
    has_answer |= ask(origin, results, stop).size() < results.size();
  return has_answer && parts_.units.kept_bytes() > 0;
}

void CopyKeeper::run(const std::stop_token& stop) {
  Random random = fresh_random();
  std::int64_t receipts_seen = -1;
  Duration wait = kFirstQuestionAfter;
  Instant next = parts_.clock.steady() + wait;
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
    const bool is_exiting = is_exiting_;
    if (!is_exiting && parts_.clock.steady() < next) {
      parts_.changed.wait(seen, next - parts_.clock.steady(), stop);
      continue;
    }
    bool is_worth_asking_again = false;
    try {
      is_worth_asking_again = ask_about_all(stop);
    } catch (const std::exception& failure) {
      spdlog::debug("cannot look after the results that we keep: {}", failure.what());
    }
    wait = std::min(2 * wait, kLongestBetweenQuestions);
    next = after_wait();
    may_exit_ = is_exiting && !is_worth_asking_again;
    if (is_exiting && is_worth_asking_again) os::pause_for(kAskBeforeExitEvery, stop);
  }
  parts_.changed.raise();
}

void CopyKeeper::wait_before_exit() {
  is_exiting_ = true;
  parts_.changed.raise();
  for (const Instant until = parts_.clock.steady() + kWaitBeforeExit;;) {
    const auto seen = parts_.changed.mark();
    if (may_exit_ || parts_.clock.steady() >= until) return;
    parts_.changed.wait(seen, until - parts_.clock.steady(), {});
  }
}

}  // namespace foldpost
