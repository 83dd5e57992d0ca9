#include "common/server/admission/pacing.hpp"

#include <algorithm>

#include "common/protocol/backoff.hpp"

namespace foldpost {
namespace {

constexpr Duration kQuietTime = 5s;
/// Retry-After counts whole seconds, so a second's callers may come all at once.
constexpr Seconds kServerBurst = 2s;
constexpr Seconds kCallerBurst = 10s;

/// At random from `shortest` to twice that.
Duration about(Seconds shortest, Random& random) {
  const double factor = std::uniform_real_distribution<double>(1, 2)(random);
  return std::chrono::ceil<Duration>(factor * shortest);
}

}  // namespace

Duration Appointments::book(Seconds step, Instant now, Random& random) {
  const Seconds clock = now.time_since_epoch();
  // After a quiet time, whoever is still in the book has gone to another server.
  if (!is_busy(now)) booked_until_ = clock;
  last_booking_ = now;
  const Seconds wait = std::max<Seconds>(booked_until_ - clock, Backoff::kFirstWait) + step;
  if (wait > Backoff::kLongestRequest) return about(Backoff::kLongestRequest / 2, random);
  booked_until_ = clock + wait;
  return std::chrono::ceil<Duration>(wait);
}

bool Appointments::is_busy(Instant now) const {
  return last_booking_ && now - *last_booking_ <= kQuietTime;
}

double Allowance::share_left(Instant now) const {
  return std::min(1 - ((whole_again_at_ - now.time_since_epoch()) / burst_), 1.0);
}

void Allowance::use(Instant now) {
  whole_again_at_ = std::max<Seconds>(whole_again_at_, now.time_since_epoch()) + step_;
}

Pacer::Pacer(double per_second)
    : all_(per_second, kServerBurst), forwards_(kForwardShare * per_second, kServerBurst) {}

std::optional<RetryAfter> Pacer::admit_host(Instant now, Random& random) {
  if (all_.is_used_up(now)) {
    return RetryAfter{.reason = "the server is busy",
                      .after = appointments_.book(all_.step(), now, random)};
  }
  all_.use(now);
  return std::nullopt;
}

std::optional<RetryAfter> Pacer::admit_forward(Instant now) {
  constexpr double kKeptForHosts = 0.5;
  if (all_.share_left(now) <= kKeptForHosts) {
    if (forwards_.is_used_up(now)) {
      return RetryAfter{.reason = "the server is busy", .after = Backoff::kFirstWait};
    }
    forwards_.use(now);
  }
  all_.use(now);
  return std::nullopt;
}

CallerRates::CallerRates(std::string kind, double per_second)
    : kind_(std::move(kind)), per_second_(per_second) {}

std::optional<RetryAfter> CallerRates::admit(const std::string& caller, Instant now,
                                             Random& random) {
  if (now >= next_pruning_) {
    std::erase_if(callers_, [&](const auto& each) {
      return each.second.allowance.share_left(now) >= 1 && !each.second.appointments.is_busy(now);
    });
    next_pruning_ = now + 1s;
  }
  auto& [allowance, appointments] =
      callers_.try_emplace(caller, Allowance(per_second_, kCallerBurst)).first->second;
  if (allowance.is_used_up(now)) {
    return RetryAfter{.reason = fmt::format("this {} is over the limit of {} requests a second",
                                            kind_, per_second_),
                      .after = appointments.book(allowance.step(), now, random)};
  }
  allowance.use(now);
  return std::nullopt;
}

std::optional<RetryAfter> Slots::check(const Claim& claim, Instant now, Random& random) {
  if (claim.exempt) return std::nullopt;
  const auto is_over = [&](const Counts& counts, const std::string& key, std::int64_t limit) {
    const auto held = counts.find(key);
    return held != counts.end() && held->second + claim.amount > limit;
  };
  const bool host_is_over = !claim.host.empty() && is_over(by_host_, claim.host, limits_.per_host);
  if (host_is_over || is_over(by_address_, claim.address, limits_.per_address)) {
    // No appointment: one caller must not lengthen the waits of the rest.
    return RetryAfter{.reason = fmt::format("this {} has all the {} that it may have at once",
                                            host_is_over ? "host" : "address", what_),
                      .after = about(std::clamp<Seconds>(usual_hold_, Backoff::kFirstWait,
                                                         Backoff::kLongestWait / 2),
                                     random)};
  }
  if (total_ + claim.amount <= limits_.total) return std::nullopt;
  if (now >= forget_booked_at_) {
    booked_lately_.clear();
    forget_booked_at_ = now + 2 * kQuietTime;
  }
  // Asking again and again must not lengthen the waits of the rest.
  const bool is_new = booked_lately_.insert(claim.address + claim.host).second;
  const Seconds step = usual_hold_ * static_cast<double>(is_new ? claim.amount : 0) /
                       static_cast<double>(limits_.total);
  return RetryAfter{
      .reason = fmt::format("the server has all the {} that it can take at once", what_),
      .after = appointments_.book(step, now, random)};
}

void Slots::give_back(const Claim& claim, Duration held_for) {
  constexpr double kHoldsRemembered = 64;
  usual_hold_ += (held_for - usual_hold_) / kHoldsRemembered;
  count(claim, -claim.amount);
}

void Slots::count(const Claim& claim, std::int64_t change) {
  total_ += change;
  if (claim.exempt) return;
  const auto add = [&](Counts& counts, const std::string& key) {
    counts[key] += change;
    if (counts[key] == 0) counts.erase(key);
  };
  add(by_address_, claim.address);
  add(by_host_, claim.host);
}

}  // namespace foldpost
