#pragma once

// Who is served now, and when the others should come back. No I/O: admission.hpp acts on these.

#include <map>
#include <set>
#include <string>

#include "common/crypto/random.hpp"
#include "common/protocol/messages.hpp"

namespace foldpost {

using Seconds = std::chrono::duration<double>;

/// Spreads those who are turned away over the time that it will take to serve them all.
class Appointments {
 public:
  /// How long the next caller should stay away, if each takes the server `step`.
  Duration book(Seconds step, Instant now, Random& random);
  /// Whether someone was turned away in the last few seconds.
  [[nodiscard]] bool is_busy(Instant now) const;

 private:
  Seconds booked_until_{};
  std::optional<Instant> last_booking_;
};

/// A steady rate, of which some seconds' worth may be used at once after a quiet time.
class Allowance {
 public:
  Allowance(double per_second, Seconds burst) : step_(1 / per_second), burst_(burst) {}

  /// From 0, when it is used up, to 1.
  [[nodiscard]] double share_left(Instant now) const;
  [[nodiscard]] bool is_used_up(Instant now) const { return share_left(now) <= 0; }
  void use(Instant now);
  [[nodiscard]] Seconds step() const { return step_; }

 private:
  Seconds step_;
  Seconds burst_;
  Seconds whole_again_at_{};
};

/// Paces the requests that cost a server a commit: those for tickets, and offers.
class Pacer {
 public:
  /// What forwards are sure of when hosts want it all.
  static constexpr double kForwardShare = 0.1;

  explicit Pacer(double per_second);

  /// Each is empty if the request is to be served.
  std::optional<RetryAfter> admit_host(Instant now, Random& random);
  /// Beyond their share, forwards get only what hosts leave.
  std::optional<RetryAfter> admit_forward(Instant now);

 private:
  Allowance all_;
  Allowance forwards_;
  Appointments appointments_;
};

/// A rate for each caller, so that no one of them can use the server up.
class CallerRates {
 public:
  /// `kind` is what the callers are, for the reason given: "host" or "address".
  CallerRates(std::string kind, double per_second);

  std::optional<RetryAfter> admit(const std::string& caller, Instant now, Random& random);
  /// A caller is forgotten soon after its last request.
  [[nodiscard]] std::size_t remembered() const { return callers_.size(); }

 private:
  struct Caller {
    Allowance allowance;
    Appointments appointments;
  };

  std::string kind_;
  double per_second_;
  std::map<std::string, Caller> callers_;
  Instant next_pruning_;
};

/// Something of which only so much can be in use at once, such as uploads.
class Slots {
 public:
  struct Limits {
    std::int64_t total = 0;
    std::int64_t per_address = 0;
    std::int64_t per_host = 0;
  };
  struct Claim {
    std::string address;
    /// Empty for a caller with no key.
    std::string host;
    std::int64_t amount = 1;
    /// A server or staff: few and trusted, so never kept out.
    bool exempt = false;
  };

  /// `what` is for the reason given: "uploads".
  Slots(std::string what, Limits limits) : what_(std::move(what)), limits_(limits) {}

  /// Empty if there is room.
  std::optional<RetryAfter> check(const Claim& claim, Instant now, Random& random);
  void take(const Claim& claim) { count(claim, claim.amount); }
  void give_back(const Claim& claim, Duration held_for);
  [[nodiscard]] std::int64_t in_use() const { return total_; }
  [[nodiscard]] bool is_contended(Instant now) const { return appointments_.is_busy(now); }

 private:
  using Counts = std::map<std::string, std::int64_t>;

  void count(const Claim& claim, std::int64_t change);

  std::string what_;
  Limits limits_;
  std::int64_t total_ = 0;
  Counts by_address_;
  Counts by_host_;
  Seconds usual_hold_ = 1s;
  std::set<std::string> booked_lately_;
  Instant forget_booked_at_;
  Appointments appointments_;
};

}  // namespace foldpost
