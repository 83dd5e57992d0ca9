#include "client/rules/weekly_hours.hpp"

#include <fmt/ranges.h>

#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <charconv>
#include <format>
#include <map>
#include <vector>

#include <ranges>
#include "common/base/error.hpp"
#include "common/base/text.hpp"

namespace foldpost {
namespace {

using std::chrono::minutes;

constexpr int kDays = 7;
constexpr int kDayMinutes = 24 * 60;

int minute_of_week(LocalTime time) {
  const auto day = std::chrono::floor<std::chrono::days>(time);
  const auto weekday = static_cast<int>(std::chrono::weekday(day).iso_encoding()) - 1;
  return (weekday * kDayMinutes) + static_cast<int>((time - day) / 1min);
}

int parse_day(std::string_view word) {
  constexpr std::array<std::string_view, kDays> kNames{
      "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"};
  for (int day = 0; day < kDays; ++day) {
    if (word.size() >= 3 && kNames.at(day).starts_with(word)) return day;
  }
  throw BadInput("'{}' is not a day, such as Mon", printable(word, 20));
}

/// "8", "08:30" or "8.30", as minutes since midnight.
int parse_time_of_day(std::string_view word) {
  unsigned hour = 0;
  unsigned minute = 0;
  auto read = std::from_chars(word.begin(), word.end(), hour);
  if (word.end() - read.ptr == 3 && (*read.ptr == ':' || *read.ptr == '.')) {
    read = std::from_chars(read.ptr + 1, word.end(), minute);
  }
  if (read.ec != std::errc{} || read.ptr != word.end() || hour > 24 || minute > 59 ||
      (hour == 24 && minute > 0)) {
    throw BadInput("'{}' is not a time from 00:00 to 24:00", printable(word, 20));
  }
  return static_cast<int>((hour * 60) + minute);
}

bool has_half_of_day(std::string_view word) {
  return word.ends_with("am") || word.ends_with("pm");
}

/// The same, or "5pm" or "5:30pm".
int parse_clock_time(std::string_view word) {
  constexpr int kNoon = kDayMinutes / 2;
  if (!has_half_of_day(word)) return parse_time_of_day(word);
  const int time = parse_time_of_day(word.substr(0, word.size() - 2));
  if (time >= kNoon + 60) throw BadInput("'{}' is not a time", printable(word, 20));
  return (time % kNoon) + (word.ends_with("pm") ? kNoon : 0);
}

/// Days, and the times on each. With none of either, it has all.
struct Span {
  std::bitset<kDays> days;
  std::vector<std::pair<int, int>> times;

  void add_days(const std::string& word) {
    static const std::map<std::string, std::string> groups{{"daily", "mon-sun"},
                                                           {"always", "mon-sun"},
                                                           {"weekdays", "mon-fri"},
                                                           {"weekends", "sat-sun"}};
    const std::string& range = groups.contains(word) ? groups.at(word) : word;
    const auto dash = range.find('-');
    const int last = parse_day(range.substr(dash + 1));
    for (int day = parse_day(range.substr(0, dash)); day != last; day = (day + 1) % kDays) {
      days.set(day);
    }
    days.set(last);
  }

  void add_time(const std::string& word) {
    const auto dash = word.find('-');
    if (dash == std::string::npos) throw BadInput("'{}' has no end", printable(word, 20));
    const int from = parse_clock_time(word.substr(0, dash));
    const int to = parse_clock_time(word.substr(dash + 1));
    if (has_half_of_day(word) != has_half_of_day(word.substr(0, dash)))
      throw BadInput("'{}' needs am or pm at both ends", printable(word, 20));
    if (from == to) throw BadInput("'{}' ends when it begins", word);
    if (!word.contains(':') && !has_half_of_day(word) && to < from && from <= kDayMinutes / 2) {
      throw BadInput(
          "'{}' may mean a day or a night, so give its minutes too, on the 24-hour clock", word);
    }
    times.emplace_back(from, to > from ? to : to + kDayMinutes);
  }

  void mark(std::bitset<WeeklyHours::kMinutes>& week) const {
    for (int day = 0; day < kDays; ++day) {
      if (days.any() && !days.test(day)) continue;
      for (const auto& [from, to] : times.empty() ? decltype(times){{0, kDayMinutes}} : times) {
        for (int minute = from; minute < to; ++minute) {
          week.set(((day * kDayMinutes) + minute) % WeeklyHours::kMinutes);
        }
      }
    }
  }
};

}  // namespace

WeeklyHours WeeklyHours::parse(std::string_view text) {
  std::string plain = lower_case(text);
  for (const auto* dash : {"\u2013", " -", "- "}) boost::replace_all(plain, dash, "-");
  boost::replace_all(plain, " am", "am");
  boost::replace_all(plain, " pm", "pm");
  WeeklyHours hours;
  hours.minutes_.reset();
  try {
    for (const std::string& part : split(plain, ";")) {
      Span span;
      for (const std::string& word : split(part, ", ")) {
        const bool is_time = word[0] >= '0' && word[0] <= '9';
        if (!is_time && !span.times.empty()) {
          if (span.days.none()) throw BadInput("days come before their times");
          std::exchange(span, {}).mark(hours.minutes_);
        }
        is_time ? span.add_time(word) : span.add_days(word);
      }
      if (span.days.any() || !span.times.empty()) span.mark(hours.minutes_);
    }
    if (hours.minutes_.none()) throw BadInput("there are no hours");
  } catch (const BadInput& cause) {
    throw BadInput("{}: write it like Mon-Fri 18:00-08:00; Sat-Sun", cause.what());
  }
  return hours;
}

bool WeeklyHours::includes(LocalTime time) const {
  return minutes_.test(minute_of_week(time));
}

Duration WeeklyHours::until_open(LocalTime time) const {
  if (includes(time)) return Duration::zero();
  const int now = minute_of_week(time);
  int ahead = 1;
  while (!minutes_.test((now + ahead) % kMinutes)) ++ahead;
  return std::chrono::floor<minutes>(time) + minutes(ahead) - time;
}

std::string WeeklyHours::next_opening(LocalTime time) const {
  return std::format("{:%a %R}", time + until_open(time));
}

Duration WeeklyHours::time_to_fit(Duration work, LocalTime start) const {
  if (minutes_.all()) return work;
  const Duration each_week = minutes(minutes_.count());
  const std::int64_t weeks = std::max<std::int64_t>((work - 1ms) / each_week, 0);
  work -= weeks * each_week;
  Duration passed = std::chrono::weeks(weeks);
  Duration rest_of_minute = std::chrono::floor<minutes>(start) + 1min - start;
  for (int minute = minute_of_week(start); work > Duration::zero(); ++minute) {
    const Duration length = std::exchange(rest_of_minute, 1min);
    const bool open = minutes_.test(minute % kMinutes);
    passed += open ? std::min(length, work) : length;
    if (open) work -= length;
  }
  return passed;
}

std::string WeeklyHours::describe() const {
  if (minutes_.all()) return "always";
  const auto times_on = [&](int day) {
    const auto is_open = [&](int minute) { return minutes_.test((day * kDayMinutes) + minute); };
    std::vector<std::string> times;
    for (const auto run :
         std::views::iota(0, kDayMinutes) | std::views::chunk_by([&](int one, int next) {
           return is_open(one) == is_open(next);
         })) {
      if (is_open(run.front()))
        times.push_back(std::format("{:%R}-{:%R}", minutes(run.front()), minutes(run.back() + 1)));
    }
    return times;
  };
  const auto name = [](int day) { return std::format("{:%a}", std::chrono::weekday(day + 1)); };
  std::vector<std::string> spans;
  for (const auto days : std::views::iota(0, kDays) | std::views::chunk_by([&](int one, int next) {
                           return times_on(one) == times_on(next);
                         })) {
    if (const auto times = times_on(days.front()); !times.empty()) {
      spans.push_back(fmt::format("{}{} {}", name(days.front()),
                                  days.size() > 1 ? '-' + name(days.back()) : "",
                                  fmt::join(times, ", ")));
    }
  }
  const double hours = static_cast<double>(minutes_.count()) / 60;
  return fmt::format("{}, which is {:.3g} hours a week, or {:.3g} a day", fmt::join(spans, "; "),
                     hours, hours / kDays);
}

double WeeklyHours::share() const {
  return static_cast<double>(minutes_.count()) / kMinutes;
}

}  // namespace foldpost
