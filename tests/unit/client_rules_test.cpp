#include <doctest/doctest.h>

#include "client/network/data_use.hpp"
#include "client/network/rate_limiter.hpp"
#include "client/rules/owner_rules.hpp"
#include "client/rules/proxy.hpp"
#include "client/rules/settings_table.hpp"
#include "client/status/estimate.hpp"
#include "common/base/quantities.hpp"
#include "common/program/settings_edit.hpp"
#include "tests/unit/mutations.hpp"

namespace foldpost {
namespace {

/// The first of January 2029 is a Monday.
LocalTime on(int day, std::string_view time) {
  return parse_local_time(fmt::format("2029-01-{:02} {}", day, time));
}

ClientSettings settings_with(std::string_view lines) {
  return parse_settings("client.toml", fmt::format("name = 'Ada'\n{}", lines));
}

TEST_CASE("hours mean the same however they are typed") {
  const auto usual = WeeklyHours::parse("Mon-Fri 18:00-08:00; Sat-Sun");
  for (const auto* typed :
       {"weekdays 18-8, weekends", " MONDAY - friday  18.00 \u2013 08.00 ;sat,sun; ",
        "Sat-Sun; Mon, Tue, Wed-Fri 18:00-8:00"}) {
    CHECK(WeeklyHours::parse(typed) == usual);
  }
  CHECK(WeeklyHours::parse("00:00-24:00") == WeeklyHours());
  CHECK(WeeklyHours::parse("Fri-Mon").share() == doctest::Approx(4.0 / 7));
  for (const auto* wrong : {"", "never", "Mo", "Mon 18", "25-26", "8-8", "8:5-9", "1-5pm",
                            "13pm-2pm", "9-5", "9-17 Mon", "Mon-"}) {
    CHECK_THROWS_AS(WeeklyHours::parse(wrong), BadInput);
  }
}

TEST_CASE("hours are said back as they were understood") {
  CHECK(WeeklyHours::parse("9:00-5:00").describe() ==
        "Mon-Sun 00:00-05:00, 09:00-24:00, which is 140 hours a week, or 20 a day");
  CHECK(WeeklyHours::parse("weekdays 9 AM - 5:30pm; Sun 12am-12pm")
            .describe()
            .starts_with("Mon-Fri 09:00-17:30; Sun 00:00-12:00,"));
}

TEST_CASE("a time may be spelt in the usual ways, but not in one that has two meanings") {
  for (const auto* typed : {"2029-01-05T08:00", "2029-01-05T08:00:00.000", "2029/1/5 8:00",
                            "5 Jan 2029 08:00", "January 5, 2029 8:00 AM"})
    CHECK(parse_local_time(typed) == on(5, "08:00"));
  CHECK(parse_local_time("2029-01-05") == on(5, "00:00"));
  CHECK(parse_local_time("2029-01-05T08:00+02:00") == parse_local_time("2029-01-05T06:00:00Z"));
  CHECK(settings_with("paused_until = 2029-01-05T08:00:00").every_device.paused_until ==
        on(5, "08:00"));
  for (const auto* wrong : {"05/01/2029 08:00", "08:00", "2029-02-30"})
    CHECK_THROWS_AS(parse_local_time(wrong), BadInput);
}

TEST_CASE("a proxy's login may be typed as it is, and its hidden password is kept") {
  CHECK(parse_proxy(R"(corp\ada:p@s/s#100%@gate:3128)") ==
        "http://corp%5Cada:p%40s%2Fs%23100%25@gate:3128");
  CHECK(parse_proxy("http://ada@corp.example:p%40ss@gate:3128/") ==
        "http://ada%40corp.example:p%40ss@gate:3128/");
  CHECK(with_password_hidden("http://ada:p@ss@gate:1") == "http://ada:***@gate:1");
  CHECK(with_password_of("ada:p@ss@gate:1", "ada:***@other:2") == "ada:p@ss@other:2");
}

TEST_CASE("a file with mistakes gives the rest, and can still be changed") {
  const std::string text = "name = 'Ada'\ndata_cap = 20 GB\ndutty = 5\nteam = 3\n";
  const ClientSettings read = salvage_settings("client.toml", text);
  CHECK((read.team == 3 && read.mistakes.size() == 2 && read.line.is_in_doubt));
  CHECK(
      read.mistakes.at(1).message.starts_with("client.toml, line 3: there is no setting 'dutty'"));
  CHECK(with_setting(text, {}, "mode", "'pause'") == text + "mode = 'pause'\n");
  CHECK(with_setting(text, {}, "data_cap", "'1 GB'") ==
        "name = 'Ada'\ndutty = 5\nteam = 3\ndata_cap = '1 GB'\n");
}

TEST_CASE("mending one line of a broken file leaves every other limit where it was") {
  CHECK(with_setting("a = ['x'\nb = 1\nc = 2\n", {}, "a", "3") == "b = 1\nc = 2\na = 3\n");
  const std::string own = "[device.gpu-x]\nheat = 75C\n";
  CHECK(with_setting("a = 1\n" + own, {}, "heat", "90") == "a = 1\nheat = 90\n" + own);
  CHECK(with_setting(own, {"device", "gpu-x"}, "heat", "70") == "[device.gpu-x]\nheat = 70\n");
  CHECK(with_setting("a = 1\n[device.cpu\nmode = 'run'\n", {}, "mode", "'pause'") ==
        "a = 1\nmode = 'pause'\n[device.cpu\nmode = 'run'\n");
}

TEST_CASE("a span that passes midnight belongs to the day on which it begins") {
  const auto hours = WeeklyHours::parse("Sun 22:00-06:00");
  CHECK(hours.includes(on(1, "05:59:59")));
  CHECK(!hours.includes(on(7, "05:00")));
  CHECK(hours.until_open(on(1, "06:00:30")) == (6 * 24h) + 16h - 30s);
  CHECK(hours.next_opening(on(3, "12:00")) == "Sun 22:00");
  CHECK(hours.time_to_fit(90min, on(1, "05:00")) == (6 * 24h) + 17h + 30min);
  CHECK(hours.time_to_fit(17h, on(7, "22:00")) == (14 * 24h) + 1h);
}

TEST_CASE("amounts and rates have units, and bits are not bytes") {
  CHECK(parse_bytes("1.5GB") == 1'500'000'000);
  CHECK(parse_bytes("2 mib") == 2'097'152);
  CHECK(parse_rate("2 Mbit/s") == 250'000);
  CHECK(parse_rate("2Mbps") == 250'000);
  CHECK(parse_rate("500 KB/s") == 500'000);
  for (const auto* wrong : {"5", "GB", "-1 GB", "1,5 GB", "nan GB", "1e30 TB"}) {
    CHECK_THROWS_AS(parse_bytes(wrong), BadInput);
  }
  CHECK(describe_bytes(999'600) == "1 MB");
}

TEST_CASE("a device's section starts from the top of the file") {
  const auto settings =
      settings_with("duty = '80 %'\nmax_temperature = '75\u00B0C'\n[device.cpu]\nduty = 20");
  CHECK(settings.rules_for("gpu-1").duty == 80);
  CHECK(settings.rules_for("cpu").duty == 20);
  CHECK(settings.rules_for("cpu").max_temperature == 75);
  CHECK_THROWS_WITH(settings_with("[device.cpu]\ndata_cap = '1 GB'"),
                    doctest::Contains("line 3: data_cap is for the whole client"));
  CHECK(settings_with("pause_for_programs = ['/opt/Blender', 'C:\\Games\\My Game.EXE']")
            .every_device.pause_for_programs == std::vector<std::string>{"blender", "my game"});
  CHECK_THROWS_WITH(settings_with("[device.'cuda:0']"), doctest::Contains("can change"));
}

TEST_CASE("spoiled rules are refused, or make sense") {
  std::string every_setting = "[device.cpu]\n";
  for (const Setting& setting : all_settings()) {
    if (setting.scope == Scope::host) continue;
    every_setting += fmt::format("{} = '{}'\n", setting.key, setting.usual);
  }
  samples::try_mutations("upload_rate = '2 Mbit/s'\nproxy = 'a:b@c:1'\n" + every_setting,
                         [](const std::string& text) {
                           const DeviceRules rules = settings_with(text).rules_for("cpu");
                           REQUIRE((rules.duty >= 1 && rules.hours.share() > 0));
                         });
  samples::try_mutations("Mon-Fri 18:00-08:00; Sat,Sun", [](const std::string& text) {
    const Duration wait = WeeklyHours::parse(text).until_open(on(1, "12:00"));
    REQUIRE(wait < 7 * 24h);
  });
}

TEST_CASE("an edit changes one value, whatever the file's habits") {
  CHECK(with_setting("\xEF\xBB\xBFname='Zo\u00EB' # me\r\nteam=1", {}, "name", "\"x\"") ==
        "name=\"x\" # me\r\nteam=1\r\n");
  CHECK(with_setting("a = [\n 1,\n 2]\n[device.cpu]\n", {}, "b", "3") ==
        "a = [\n 1,\n 2]\nb = 3\n[device.cpu]\n");
  CHECK(with_setting("a = [\n 1,\n 2]\nb = 3\n", {}, "a", std::nullopt) == "b = 3\n");
  CHECK(with_setting("device.cpu.duty = 5\n", {"device", "cpu"}, "duty", "6") ==
        "device.cpu.duty = 6\n");
  CHECK(with_setting("a = 1\n", {"device", "cpu"}, "duty", "6") ==
        "a = 1\n\n[device.cpu]\nduty = 6\n");
  CHECK_THROWS_AS(with_setting("device.cpu.duty = 5\n", {"device", "cpu"}, "use", "true"),
                  BadInput);
  CHECK_THROWS_AS(
      with_setting("device = {cpu = {a = 1, b = 2}}\n", {"device", "cpu"}, "a", std::nullopt),
      BadInput);
}

TEST_CASE("a moment's load pauses nothing, and a moment's calm resumes nothing") {
  const DeviceRules rules = settings_with("pause_when_busy = 25").every_device;
  OwnerRules owner_rules;
  std::string seen;
  Instant now;
  for (const double load : {90, 0, 90, 90, 0, 0, 90, 0, 0, 0, 0, 0, 0}) {
    seen +=
        owner_rules.decide(rules, {.load = load}, on(1, "12:00"), now += 3s).computes() ? 'r' : 'p';
  }
  CHECK(seen == "rrrpppppppppr");
}

TEST_CASE("a pause is long by what has passed and what is known to come") {
  const auto action = [](std::string_view lines, Duration paused_for) {
    const DeviceRules rules = settings_with(lines).every_device;
    OwnerRules owner_rules;
    owner_rules.decide(rules, {}, on(1, "12:00"), Instant());
    return owner_rules.decide(rules, {}, on(1, "12:00"), Instant() + paused_for).action;
  };
  CHECK(action("mode = 'pause'", 4h - 1s) == Action::pause);
  CHECK(action("mode = 'pause'", 4h) == Action::pause_for_long);
  CHECK(action("mode = 'pause'\nhand_back_after = 'never'", 400h) == Action::pause);
  CHECK(action("paused_until = '2029-01-01 15:00'", 0s) == Action::pause);
  CHECK(action("paused_until = '2029-01-01 15:00'\nhours = '8-14'", 0s) == Action::pause_for_long);
}

TEST_CASE("a rate holds however the pieces come, and idle time saves nothing up") {
  RateLimiter limiter;
  Instant now = Instant() + 1h;
  for (const std::int64_t piece : {100, 16'384}) {
    const Instant began = now += 1h;
    std::int64_t sent = 0;
    for (; sent < 10 * kMB; sent += piece) now += limiter.book(piece, 250 * kKB, now);
    CHECK(static_cast<double>(sent) / to_seconds(now - began) ==
          doctest::Approx(250'000).epsilon(0.01));
  }
}

TEST_CASE("a month of data begins on the owner's day") {
  DataUse use;
  use.add(on(14, "23:59"), {.up = 1000});
  use.add(on(15, "00:00"), {.up = 60, .down = 40});
  const DataStatus month = use.month({.data_cap_day = 15}, on(25, "00:00"));
  CHECK(month.used == 100);
  CHECK(month.projected == 310);
  CHECK(month.renews_on == "2029-02-15");
  CHECK(use.month({.data_cap_day = 31}, on(31, "00:00")).renews_on == "2029-02-28");
  CHECK(use.month({.data_cap_day = 16}, on(15, "12:00")).used == 1100);
}

TEST_CASE("the estimate allows for the owner's hours, and promises nothing past the deadline") {
  const Ticket ticket{.unit = {.steps = 7200},
                      .timeout = 24h,
                      .deadline = 48h,
                      .credit = {.base = 55'000,
                                 .full_steps = 7200,
                                 .bonus_k = 0.75,
                                 .bonus_cap = 20,
                                 .good_standing = true}};
  const auto outlook = [&](const char* hours, const char* network_hours) {
    return estimate(ticket, {.progress = {.steps = 3600, .steps_per_second = 1}, .age = 1h - 1ms},
                    WeeklyHours::parse(hours), {.hours = WeeklyHours::parse(network_hours)},
                    on(1, "12:00"))
        .value_or(Estimate());
  };
  CHECK(outlook("always", "always").points == 233'345);
  CHECK(outlook("always", "always").points_per_day == 12 * 233'345);
  CHECK(outlook("12:00-12:30", "always").time_left == 24h + 30min);
  CHECK(outlook("12:00-12:30", "always").points == 55'000);
  CHECK(outlook("always", "Sun").points == 0);
}

}  // namespace
}  // namespace foldpost
