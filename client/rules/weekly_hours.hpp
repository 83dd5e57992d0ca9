#pragma once

#include <bitset>

#include "client/rules/local_time.hpp"

namespace foldpost {

/// Some of the minutes of every week. There is always at least one.
class WeeklyHours {
 public:
  static constexpr int kMinutes = 7 * 24 * 60;

  /// All of them.
  WeeklyHours() { minutes_.set(); }
  /// Reads "always", or spans such as "Mon-Fri 18:00-08:00; Sat-Sun". Throws BadInput.
  static WeeklyHours parse(std::string_view text);

  [[nodiscard]] bool includes(LocalTime time) const;
  /// Zero if `time` is included.
  [[nodiscard]] Duration until_open(LocalTime time) const;
  /// "Mon 18:00".
  [[nodiscard]] std::string next_opening(LocalTime time) const;
  /// How long from `start` until `work` has been done within the hours.
  [[nodiscard]] Duration time_to_fit(Duration work, LocalTime start) const;
  [[nodiscard]] bool overlaps(const WeeklyHours& other) const {
    return (minutes_ & other.minutes_).any();
  }
  /// "Mon-Fri 09:00-17:00: 40 hours a week".
  [[nodiscard]] std::string describe() const;
  /// Of the week, from 0 to 1.
  [[nodiscard]] double share() const;

  bool operator==(const WeeklyHours&) const = default;

 private:
  /// From Monday at midnight.
  std::bitset<kMinutes> minutes_;
};

}  // namespace foldpost
