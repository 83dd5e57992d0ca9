#include "common/server/web/reader_queue.hpp"

#include <sys/resource.h>
#include <future>
#include "common/os/processors.hpp"

namespace foldpost::web {
namespace {

using Seconds = Throttle::Seconds;

constexpr Seconds kWorthCaching = 250ms;
constexpr std::size_t kBytesWorthCaching = kMiB;
constexpr int kCachedForCosts = 10;
constexpr Seconds kLongestCached = 10min;
/// What the network threads spend on a reply, and on each of its bytes.
constexpr Seconds kCostOfReply = 100us;
constexpr Seconds kCostOfByte = 2ns;

Throttle::Moment now() {
  return std::chrono::steady_clock::now();
}

bool may_be_cached(const Response& response) {
  const auto rule = response.headers.find("Cache-Control");
  return response.status == Status::ok &&
         (rule == response.headers.end() || rule->second != "no-store");
}

}  // namespace

ReaderQueue::ReaderQueue(std::size_t threads, double share, Throttle::Load load,
                         ResponseCache& cache)
    : throttle_(share * os::usable_processors(), std::move(load)),
      cache_(cache),
      workers_(threads) {}

Task<Response> ReaderQueue::answer(std::string key, std::function<Response()> make,
                                   bool has_queued) {
  co_return co_await workers_.run([&] {
    auto response = has_queued ? cache_.find(key, now()) : std::nullopt;
    if (!response) {
      wait_for_turn();
      throttle_.charge(kCostOfReply);
      response = cache_.find(key, now());
    }
    Response reply = response ? *std::move(response) : make_and_cache(key, make);
    throttle_.charge(kCostOfByte * reply.text().size());
    return reply;
  });
}

void ReaderQueue::wait_for_turn() {
  for (;;) {
    if (stop_.stop_requested()) throw net::ConnectionLost("the server is stopping");
    const Seconds delay = throttle_.delay(now());
    if (delay == Seconds::zero()) return;
    os::pause_for(std::chrono::ceil<Duration>(delay), stop_.get_token());
  }
}

Response ReaderQueue::make_and_cache(const std::string& key,
                                     const std::function<Response()>& make) {
  const auto began = now();
  Response response = make();
  const Seconds cost = now() - began;
  throttle_.charge(cost);
  if ((cost > kWorthCaching || response.body.size() > kBytesWorthCaching) &&
      may_be_cached(response)) {
    // At least until another could be made.
    const Seconds life = std::max(kCachedForCosts * cost, throttle_.debt(now()));
    cache_.keep(key, response, now() + std::min(life, kLongestCached));
  }
  return response;
}

void ReaderQueue::stop() {
  stop_.request_stop();
  workers_.join();
}

void run_gently(const std::function<void()>& work) {
  constexpr int kNicest = 19;
  // A thread of its own, since one cannot get its priority back.
  std::async(std::launch::async, [&] {
    setpriority(PRIO_PROCESS, 0, kNicest);  // On Linux, of this thread alone.
    work();
  }).get();
}

}  // namespace foldpost::web
