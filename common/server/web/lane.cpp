#include "common/server/web/lane.hpp"

#include <sys/resource.h>
#include <future>
#include <thread>
#include "common/os/processors.hpp"

namespace foldpost::web {
namespace {

using Seconds = Throttle::Seconds;

constexpr Seconds kWorthShelving = 250ms;
constexpr std::size_t kBytesWorthShelving = kMiB;
constexpr int kShelvedForCosts = 10;
constexpr Seconds kLongestShelved = 10min;
/// What the network threads spend on a reply, and on each of its bytes.
constexpr Seconds kCostOfReply = 100us;
constexpr Seconds kCostOfByte = 2ns;

Throttle::Moment now() {
  return std::chrono::steady_clock::now();
}

bool may_be_shelved(const net::Response& response) {
  const auto rule = response.headers.find("Cache-Control");
  return response.status == net::Status::ok &&
         (rule == response.headers.end() || rule->second != "no-store");
}

}  // namespace

Lane::Lane(std::size_t threads, double share, Throttle::Load load, Shelf& shelf)
    : throttle_(share * os::usable_processors(), std::move(load)),
      shelf_(shelf),
      workers_(threads) {}

Task<net::Response> Lane::answer(std::string key, std::function<net::Response()> make,
                                 bool has_queued) {
  co_return co_await workers_.run([&] {
    auto response = has_queued ? shelf_.find(key, now()) : std::nullopt;
    if (!response) {
      wait_for_turn();
      throttle_.charge(kCostOfReply);
      response = shelf_.find(key, now());
    }
    net::Response reply = response ? *std::move(response) : make_and_shelve(key, make);
    throttle_.charge(kCostOfByte * reply.text().size());
    return reply;
  });
}

void Lane::wait_for_turn() {
  for (;;) {
    if (stop_.stop_requested()) throw net::ConnectionLost("the server is stopping");
    const Seconds delay = throttle_.delay(now());
    if (delay == Seconds::zero()) return;
    os::pause_for(std::chrono::ceil<Duration>(delay), stop_.get_token());
  }
}

net::Response Lane::make_and_shelve(const std::string& key,
                                    const std::function<net::Response()>& make) {
  const auto began = now();
  net::Response response = make();
  const Seconds cost = now() - began;
  throttle_.charge(cost);
  if ((cost > kWorthShelving || response.body.size() > kBytesWorthShelving) &&
      may_be_shelved(response)) {
    // At least until another could be made.
    const Seconds life = std::max(kShelvedForCosts * cost, throttle_.debt(now()));
    shelf_.keep(key, response, now() + std::min(life, kLongestShelved));
  }
  return response;
}

void Lane::stop() {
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
