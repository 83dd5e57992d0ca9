#include "common/server/monitoring/disk_forecast.hpp"

#include <doctest/doctest.h>

#include <functional>

namespace foldpost {
namespace {

/// Two days of readings, a minute apart.
DiskForecast forecast_from(const std::function<std::int64_t(std::int64_t minute)>& free_bytes) {
  DiskForecast forecast;
  for (std::int64_t minute = 0; minute <= 48h / 1min; ++minute)
    forecast.note({.at = Time(minute * 1min), .free_bytes = free_bytes(minute)});
  return forecast;
}

TEST_CASE("a disk that fills steadily is forecast, even after one clearing out") {
  const auto forecast =
      forecast_from([](auto minute) { return (minute > 1000 ? 90'000 : 9000) - minute; });
  CHECK(forecast.days_until_full(14'400) == doctest::Approx(10));
  CHECK(forecast.readings.size() == 289);
}

TEST_CASE("a disk that fills in one burst a day is forecast") {
  const auto forecast = forecast_from([](auto minute) { return 9000 - (100 * (minute / 1440)); });
  CHECK(forecast.days_until_full(500) == doctest::Approx(5));
}

TEST_CASE("there is no forecast for a disk that does not fill, or after the clock is set back") {
  CHECK_FALSE(forecast_from([](auto minute) { return minute; }).days_until_full(500));
  auto forecast = forecast_from([](auto minute) { return 9000 - minute; });
  forecast.note({.at = Time(30min), .free_bytes = 1});
  CHECK_FALSE(forecast.days_until_full(500));
  CHECK(forecast.days_until_full(0) == 0);
}

}  // namespace
}  // namespace foldpost
