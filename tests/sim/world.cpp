#include "tests/sim/world.hpp"

namespace foldpost::sim {

Machine::Machine(World& its_world, std::string its_name, std::string_view key_name)
    : world(its_world),
      name(std::move(its_name)),
      key(PrivateKey::from_seed(sha256(key_name).bytes())) {}

Time Machine::calendar() const {
  return world.true_time() + clock_error;
}

void Machine::after(Duration delay, std::function<void()> action) {
  world.after(delay, [this, life = crashes, action = std::move(action)] {
    if (crashes != life) return;
    world.now() < frozen_until ? after(frozen_until - world.now(), action) : action();
  });
}

void Machine::crash_for(Duration downtime) {
  if (!up) return;
  up = false;
  ++crashes;
  world.after(downtime, [this] {
    up = true;
    start();
  });
}

Time World::true_time() const {
  constexpr Time kBeginning{1'800'000'000'000ms};
  return kBeginning + now_.time_since_epoch();
}

void World::after(Duration delay, std::function<void()> action) {
  events_.emplace(now_ + delay, std::move(action));
}

void World::run_for(Duration length) {
  const Instant end = now_ + length;
  while (!events_.empty() && events_.begin()->first <= end) {
    const auto event = events_.extract(events_.begin());
    now_ = event.key();
    event.mapped()();
  }
  now_ = end;
}

bool World::happens(const std::string& fault, double probability) {
  if (!faults_on || !chance(probability)) return false;
  ++tally[fault];
  return true;
}

void World::partition(const Machine& one, const Machine& other, Duration length) {
  partitioned_until_[{one.name, other.name}] = now_ + length;
}

bool World::carries(const Machine& from, const Machine& to, const std::string& loss) {
  return to.up && now_ >= partitioned_until_[{from.name, to.name}] && !strikes(loss, 0.04);
}

void World::call(Machine& from, Machine& to, const std::function<void(Respond)>& serve,
                 Respond done) {
  const auto waiting = std::make_shared<Respond>(std::move(done));
  const auto end = [waiting](Answer answer) {
    if (*waiting) std::exchange(*waiting, nullptr)(std::move(answer));
  };
  const auto latency = [this] { return between<Duration>(5ms, kLongestLatency); };
  from.after(to.up ? kStallLimit : latency(), [end] { end(RetryAfter{.reason = "no answer"}); });

  const auto respond = [=, this, &from, &to, life = from.crashes](Answer answer) {
    if (strikes("crashes before a reply", 0.002)) to.crash_for(between<Duration>(1s, 5min));
    if (!to.up || from.crashes != life || !carries(to, from, "lost replies")) return;
    from.after(latency(), [end, answer = std::move(answer)] { end(answer); });
  };
  const auto arrive = [=, this, &from, &to] {
    if (carries(from, to, "lost requests")) to.after(0s, [=] { serve(respond); });
  };
  after(latency(), arrive);
  if (strikes("repeated messages", 0.05)) after(between<Duration>(5ms, 10min), arrive);
}

}  // namespace foldpost::sim
