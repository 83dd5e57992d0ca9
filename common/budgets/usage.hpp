#pragma once

// What each group has had and been owed, hour by hour. Amounts are in reference seconds.

#include <map>
#include <string>

#include "common/base/json.hpp"

namespace foldpost {

/// A group's account has the group's name. No group can have either of these.
inline constexpr auto kUnbudgetedAccount = "(unbudgeted)";
inline constexpr auto kFleetAccount = "(fleet)";

/// What follows from receipts and verdicts, and is stored in their transactions.
struct Charges {
  double accepted = 0;
  double useful = 0;
  /// Not needed, or invalid.
  double wasted = 0;
};

/// What the scheduler observes. It is stored every few seconds.
struct Tally {
  double owed = 0;
  /// The change in the work that heartbeats report of units still out.
  double progress = 0;
  /// In seconds, summed over the trajectories that were ready.
  double waited = 0;
  double units = 0;
  double handed_back = 0;
  double asked_back = 0;
  double resume_cost = 0;
  /// The fleet's, in device-seconds. A device that computes counts by its speed against the mean.
  double online = 0;
  double computing = 0;
};

struct Usage {
  Charges charges;
  Tally tally;

  Usage& operator+=(const Usage& other);
  /// Whether or not it has come back yet.
  [[nodiscard]] double computed() const { return charges.accepted + tally.progress; }
  [[nodiscard]] double debt() const { return tally.owed - computed(); }
  [[nodiscard]] std::optional<double> useful_part() const;
  [[nodiscard]] std::optional<double> occupancy() const;
};

/// The part of what was owed that was computed. One account's surplus does not hide another's debt.
class OwedAndMet {
 public:
  void add(const Usage& account);
  [[nodiscard]] std::optional<double> part() const;

 private:
  double owed_ = 0;
  double met_ = 0;
};

Time hour_of(Time time);

class UsageWindow {
 public:
  struct Hour {
    Usage usage;
    /// That of the last change.
    std::int64_t revision = 0;
  };
  struct Account {
    std::map<Time, Hour> hours;
    Usage total;
  };

  explicit UsageWindow(Duration length) : length_(length) {}

  void add(const std::string& account, Time at, const Usage& usage);
  /// Forgets the hours that have left the window.
  void slide(Time now);

  [[nodiscard]] Duration length() const { return length_; }
  /// The first hour that counts.
  [[nodiscard]] Time start(Time now) const { return hour_of(now - length_) + 1h; }
  [[nodiscard]] Usage total(const std::string& account) const;
  [[nodiscard]] const std::map<std::string, Account>& accounts() const { return accounts_; }
  [[nodiscard]] std::int64_t revision() const { return revision_; }

 private:
  Duration length_;
  std::map<std::string, Account> accounts_;
  std::int64_t revision_ = 0;
};

}  // namespace foldpost
