#include "client/rules/local_time.hpp"

#include <ctime>
#include <format>
#include <sstream>

#include "common/base/error.hpp"
#include "common/base/text.hpp"

namespace foldpost {

LocalTime to_local(Time time) {
  const auto utc = std::chrono::floor<std::chrono::seconds>(time.time_since_epoch());
  const std::time_t count = utc.count();
  std::tm fields{};
  ::tzset();
  ::localtime_r(&count, &fields);
  return LocalTime(utc + std::chrono::seconds(fields.tm_gmtoff));
}

LocalTime parse_local_time(std::string_view text) {
  const auto read = [&](const std::string& form, auto& time) {
    std::istringstream stream{std::string(text)};
    return stream >> std::chrono::parse(form, time) && stream.peek() == EOF;
  };
  // Not 05/01/2027, which is January to some and May to others.
  for (const std::string date : {"%F", "%Y/%m/%d", "%d %b %Y", "%b %d, %Y", "%b %d %Y"}) {
    for (const std::string clock : {"", " %R", " %T", "T%R", "T%T", " %I:%M %p", " %I %p"}) {
      if (std::chrono::local_time<Duration> time; read(date + clock, time))
        return std::chrono::floor<std::chrono::seconds>(time);
      for (const auto* zone : {" Z", " UTC", " %Ez", " %z"}) {
        if (Time time; !clock.empty() && read(date + clock + zone, time)) return to_local(time);
      }
    }
  }
  throw BadInput("'{}' is not a time: write it like 2026-12-24 18:00", printable(text, 40));
}

std::string describe(LocalTime time) {
  return time == std::chrono::floor<std::chrono::minutes>(time) ? std::format("{:%F %R}", time)
                                                                : std::format("{:%F %T}", time);
}

}  // namespace foldpost
