#include "common/fleet_simulation/world.hpp"

#include <cmath>

#include "common/protocol/backoff.hpp"

namespace foldpost::simulation {
namespace {

constexpr Duration kTickEvery = 1min;
constexpr Duration kCheckpointEvery = 1min;
/// Cards differ in what they are good at, and machines in what else they do.
constexpr double kSpeedNoise = 0.1;

struct Host {
  Habits habits;
  /// For its comings and goings alone, so that they are the same whatever it is given.
  Random life;
  PublicKey key;
  Habits::Spell spell;
  bool is_online = false;
  bool is_computing = false;
  /// When it asks for a unit, resumes the one it has, or sends its next heartbeat.
  Time acts_at;
  Backoff idle{Backoff::kLongestWait};

  std::optional<Assignment> unit;
  double steps_per_second = 0;
  double steps = 0;
  /// What it has put into the unit since the warm-up, in reference seconds.
  double work = 0;
  Time counted_at;

  [[nodiscard]] double steps_left() const {
    return unit ? static_cast<double>(unit->ticket.unit.steps) - steps : 0;
  }
};

class World {
 public:
  World(const Scenario& scenario, std::uint64_t seed, const Rival& rival)
      : scenario_(scenario),
        random_(seed),
        reckoning_(scenario),
        origin_(scenario, reckoning_, rival) {
    for (const Habits& habits : scenario.fleet) {
      Host& host = hosts_.emplace_back(habits, Random(random_()), numbered<PublicKey>(++keys_));
      host.spell = habits.next_spell(0s, host.life);
      agenda_.emplace(hosts_.back().spell.from, hosts_.size() - 1);
    }
  }

  Figures run() {
    const Time end(scenario_.warm_up + scenario_.measured);
    for (Time next_tick;;) {
      const auto [next_act, number] = agenda_.top();
      now_ = std::min({next_act, next_tick, origin_.next_due(), end});
      if (now_ == end) break;
      origin_.catch_up(now_);
      if (now_ == next_act) {
        agenda_.pop();
        agenda_.emplace(act(hosts_[number]), number);
      } else if (now_ == next_tick) {
        origin_.tick(now_);
        if (elapsed() >= scenario_.warm_up) reckoning_.sample(std::min(kTickEvery, end - now_));
        next_tick += kTickEvery;
      }
    }
    // What hosts that are switched off still hold is not counted.
    for (Host& host : hosts_) {
      count_steps(host);
      if (!host.unit || !host.is_online) continue;
      reckoning_.note_accepted(host.unit->place, host.work, !origin_.is_superseded(*host.unit));
    }
    origin_.conclude(now_);
    return reckoning_.conclude();
  }

 private:
  [[nodiscard]] Duration elapsed() const { return now_.time_since_epoch(); }

  /// Gives the time of its next act.
  Time act(Host& host) {
    count_steps(host);
    if (!std::exchange(host.is_online, true)) {
      reckoning_.note_online(host.habits.speed, elapsed());
      host.acts_at = now_ + kBetweenUnits;
      host.idle.succeed();
    }
    if (host.is_computing && host.steps_left() <= 0) hand_in(host);
    if (elapsed() >= host.spell.until) {
      leave(host);
      return Time(host.spell.from);
    }
    if (now_ >= host.acts_at) call(host);
    const Time next = std::min(host.acts_at, Time(host.spell.until));
    if (!host.is_computing) return next;
    return std::min(next, now_ + from_seconds(host.steps_left() / host.steps_per_second) + 1ms);
  }

  void count_steps(Host& host) {
    const Time since = std::exchange(host.counted_at, now_);
    if (!host.is_computing) return;
    const double work =
        host.habits.speed * reckoning_.measured_seconds(since.time_since_epoch(), elapsed());
    host.steps += host.steps_per_second * to_seconds(now_ - since);
    host.work += work;
    reckoning_.note_computed(work);
  }

  void set_computing(Host& host, bool is_computing) {
    if (!host.unit || std::exchange(host.is_computing, is_computing) == is_computing) return;
    reckoning_.standing(host.unit->place).computing += (is_computing ? 1 : -1) * host.habits.speed;
  }

  void call(Host& host) {
    if (!host.unit) fetch(host);
    if (!host.unit) return;
    set_computing(host, true);
    const HeartbeatReply reply =
        origin_.beat(*host.unit, static_cast<std::int64_t>(host.steps), now_);
    host.acts_at = now_ + reply.next_in;
    if (!reply.hand_back) return;
    const Ticket& ticket = host.unit->ticket;
    const bool was_wanted =
        !origin_.is_superseded(*host.unit) && now_ <= ticket.issued_at + ticket.deadline;
    const double work = host.work;
    const double set_up =
        host.habits.speed * reckoning_.measured_seconds(elapsed(), elapsed() + kBetweenUnits);
    const bool counts = hand_in(host);
    if (was_wanted) reckoning_.note_preempt_loss(set_up + (counts ? 0 : work));
  }

  void fetch(Host& host) {
    host.unit = origin_.issue(host.key, now_);
    if (!host.unit) {
      host.idle.fail(Instant(elapsed()), random_);
      host.acts_at = now_ + host.idle.remaining(Instant(elapsed()));
      return;
    }
    host.idle.succeed();
    host.steps = host.work = 0;
    host.steps_per_second = host.habits.speed / host.unit->step_cost *
                            std::lognormal_distribution(0.0, kSpeedNoise)(random_);
  }

  bool hand_in(Host& host) {
    set_computing(host, false);
    const auto unit = std::exchange(host.unit, std::nullopt);
    host.acts_at = now_ + kBetweenUnits;
    return unit &&
           origin_.take_result(
               *unit, std::min(static_cast<std::int64_t>(host.steps), unit->ticket.unit.steps),
               host.work, now_);
  }

  void leave(Host& host) {
    const bool is_silent = std::bernoulli_distribution(kSilentDepartures)(host.life);
    if (!is_silent && host.unit) hand_in(host);
    if (host.is_computing) {
      const double lost_s =
          std::min(std::uniform_real_distribution(0.0, to_seconds(kCheckpointEvery))(random_),
                   host.steps / host.steps_per_second);
      host.steps = std::max(host.steps - (lost_s * host.steps_per_second), 0.0);
      host.work = std::max(host.work - (lost_s * host.habits.speed), 0.0);
    }
    set_computing(host, false);
    if (is_silent && std::bernoulli_distribution(kNeverReturn)(host.life)) {
      host.unit.reset();
      host.key = numbered<PublicKey>(++keys_);
    }
    host.is_online = false;
    reckoning_.note_online(-host.habits.speed, elapsed());
    host.spell = host.habits.next_spell(elapsed(), host.life);
  }

  using Appointment = std::pair<Time, std::size_t>;

  const Scenario& scenario_;
  Random random_;
  Reckoning reckoning_;
  Origin origin_;
  std::vector<Host> hosts_;
  std::priority_queue<Appointment, std::vector<Appointment>, std::greater<>> agenda_;
  std::uint64_t keys_ = 0;
  Time now_;
};

}  // namespace

Figures simulate(const Scenario& scenario, std::uint64_t seed, const Rival& rival) {
  return World(scenario, seed, rival).run();
}

}  // namespace foldpost::simulation
