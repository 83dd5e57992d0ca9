#include "common/server/web/lane.hpp"

#include <sys/resource.h>
#include <future>
#include <thread>

namespace foldpost::web {
namespace {

constexpr Throttle::Seconds kWorthShelving = 250ms;
constexpr int kShelvedForCosts = 10;
constexpr Throttle::Seconds kLongestShelved = 5min;
constexpr std::size_t kMaxShelvedBytes = 256 * kMiB;
/// What the network threads spend on a reply, and on each of its bytes.
constexpr Throttle::Seconds kCostOfReply = 100us;
constexpr Throttle::Seconds kCostOfByte = 2ns;

Throttle::Moment now() {
  return std::chrono::steady_clock::now();
}

}  // namespace

Lane::Lane(std::size_t threads, double share, Throttle::Load load)
    : throttle_(share * std::max(1U, std::thread::hardware_concurrency()), std::move(load)),
      workers_(threads) {}

Task<net::Response> Lane::answer(std::string key, std::function<net::Response()> make) {
  co_return co_await workers_.run([&] {
    for (;;) {
      if (stop_.stop_requested()) throw net::ConnectionLost("the server is stopping");
      const auto delay = throttle_.delay(now());
      if (delay == Throttle::Seconds::zero()) break;
      os::pause_for(std::chrono::ceil<Duration>(delay), stop_.get_token());
    }
    const auto began = now();
    net::Response response = take_or_make(key, make);
    throttle_.charge(now() - began + kCostOfReply + (kCostOfByte * response.text().size()));
    return response;
  });
}

net::Response Lane::take_or_make(const std::string& key,
                                 const std::function<net::Response()>& make) {
  const auto began = now();
  {
    const std::scoped_lock lock(mutex_);
    std::erase_if(shelf_, [&](const auto& each) { return each.second.until < began; });
    if (const auto found = shelf_.find(key); found != shelf_.end()) return found->second.response;
  }
  net::Response response = make();
  const auto cost = now() - began;
  const auto rule = response.headers.find("Cache-Control");
  if (cost > kWorthShelving && response.status == net::Status::ok &&
      (rule == response.headers.end() || rule->second != "no-store")) {
    shelve(key, response, now() + std::min(kShelvedForCosts * cost, kLongestShelved));
  }
  return response;
}

void Lane::shelve(const std::string& key, net::Response& response, Throttle::Moment until) {
  response.shared_body = std::make_shared<const std::string>(std::exchange(response.body, {}));
  const std::scoped_lock lock(mutex_);
  std::size_t bytes = response.text().size();
  for (const Shelved& each : std::views::values(shelf_)) bytes += each.response.text().size();
  if (bytes <= kMaxShelvedBytes) shelf_[key] = {.response = response, .until = until};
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
