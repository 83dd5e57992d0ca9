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
  for (const char* form : {"%F %T", "%F %R"}) {
    LocalTime time;
    std::istringstream stream{std::string(text)};
    if (stream >> std::chrono::parse(form, time) && stream.peek() == EOF) return time;
  }
  throw BadInput("'{}' is not a time: write it like 2026-12-24 18:00", printable(text, 40));
}

std::string describe(LocalTime time) {
  return time == std::chrono::floor<std::chrono::minutes>(time) ? std::format("{:%F %R}", time)
                                                                : std::format("{:%F %T}", time);
}

}  // namespace foldpost
