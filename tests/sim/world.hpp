#pragma once

// Virtual time, and a network that loses, repeats and garbles. Everything follows from one seed.

#include <functional>
#include <map>
#include <set>

#include "common/crypto/random.hpp"
#include "common/delivery/handover.hpp"

namespace foldpost::sim {

/// An invariant does not hold.
class Violation : public Error {
 public:
  using Error::Error;
};

template <class... Args>
void expect(bool holds, fmt::format_string<Args...> otherwise, Args&&... args) {
  if (!holds) throw Violation(otherwise, std::forward<Args>(args)...);
}

class World;

/// A host or a server.
class Machine {
 public:
  Machine(World& its_world, std::string its_name, std::string_view key_name);
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;
  virtual ~Machine() = default;

  /// By its own calendar.
  [[nodiscard]] Time calendar() const;
  /// Never happens if the machine crashes first, and waits while it is frozen.
  void after(Duration delay, std::function<void()> action);
  void crash_for(Duration downtime);
  /// It has only what it had on its disk.
  virtual void start() = 0;

  World& world;
  std::string name;
  PrivateKey key;
  Duration clock_error{};
  bool up = true;
  Instant frozen_until;
  std::int64_t crashes = 0;
};

/// What a caller gets: a body, or why there is none.
using Answer = std::variant<std::string, RetryAfter>;
using Respond = std::function<void(Answer)>;

class World {
 public:
  static constexpr Duration kStallLimit = 60s;
  static constexpr Duration kLongestLatency = 2s;

  explicit World(std::uint64_t seed) : random(seed) {}

  [[nodiscard]] Instant now() const { return now_; }
  [[nodiscard]] Time true_time() const;
  void after(Duration delay, std::function<void()> action);
  void run_for(Duration length);

  bool chance(double probability) { return std::bernoulli_distribution(probability)(random); }
  template <class T>
  T between(T low, T high) {
    if constexpr (std::is_same_v<T, Duration>) {
      return Duration(between(low.count(), high.count()));
    } else {
      return std::uniform_int_distribution<T>(low, high)(random);
    }
  }
  /// Whether a fault of this kind happens now. Each is counted.
  bool strikes(const std::string& fault, double probability) {
    return happens(fault, noise * probability);
  }
  /// The same, whatever the noise.
  bool happens(const std::string& fault, double probability);

  void partition(const Machine& one, const Machine& other, Duration length);
  /// `serve` runs on `to`, perhaps twice and perhaps never. `done` runs once, unless `from`
  /// crashes.
  void call(Machine& from, Machine& to, const std::function<void(Respond)>& serve, Respond done);

  Random random;
  double noise = 1;
  bool faults_on = true;
  /// How often each thing of note has happened.
  std::map<std::string, std::int64_t> tally;

 private:
  bool carries(const Machine& from, const Machine& to, const std::string& loss);

  Instant now_;
  std::multimap<Instant, std::function<void()>> events_;
  std::map<std::set<std::string>, Instant> partitioned_until_;
};

}  // namespace foldpost::sim
