#include "common/delivery/forward_pace.hpp"

#include <algorithm>

namespace foldpost {

void ForwardPace::finish_round(std::span<const Delivery> answers, Instant now, Random& random) {
  const auto failure =
      std::ranges::find(answers, Dispatcher::Ending::failed, Dispatcher::ending_of);
  if (failure == answers.end()) {
    wait_.succeed();
    round_size_ = std::min(2 * round_size_, kWidestRound);
    return;
  }
  const std::optional<Duration> requested = requested_wait(*failure);
  asked_for_ = requested.has_value();
  // Being paced is no failure, and must not lengthen the waits of a later outage.
  if (asked_for_) wait_.succeed();
  wait_.fail(now, random, requested);
  round_size_ = 1;
}

bool ForwardPace::should_put_off(const RetryAfter& answer, bool origin_is_up) const {
  constexpr std::int64_t kFailuresToBlameResult = 3;
  return answer.only_this_result.value_or(false) ||
         (origin_is_up && wait_.failures() >= kFailuresToBlameResult);
}

}  // namespace foldpost
