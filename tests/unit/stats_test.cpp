#include "common/records/donor_flags.hpp"
#include "common/records/points.hpp"
#include "common/records/project_note.hpp"
#include "common/records/teams.hpp"
#include "common/records/trust.hpp"
#include "common/server/pages/table.hpp"
#include "common/server/stats/name_search.hpp"
#include "common/server/stats/rivalry.hpp"
#include "common/server/web/throttle.hpp"
#include "tests/unit/samples.hpp"

namespace foldpost::stats {
namespace {

using std::chrono::sys_days;
using std::chrono::year_month_day;

Day day(year_month_day date) {
  return day_of(sys_days(date));
}

std::vector<std::string> names_in(const std::vector<Line<std::string>>& lines) {
  return lines | std::views::transform(&Line<std::string>::key) | std::ranges::to<std::vector>();
}

}  // namespace

TEST_CASE("equal points share a rank, also across a page's edge") {
  Ranking<std::string> ranking;
  for (const auto& [name, points] : {std::pair("d", 5), {"c", 9}, {"b", 9}, {"a", 20}})
    ranking.add(name, {.points = points, .units = 1});
  const auto page = ranking.lines(2, 10);
  CHECK((names_in(page) == std::vector<std::string>{"c", "d"}));
  CHECK(page[0].rank == 2);
  CHECK(page[1].rank == 4);
  CHECK(ranking.place_of("c") == 2);

  ranking.add("a", {.points = -20, .units = -1});
  CHECK_FALSE(ranking.find("a"));
  CHECK(ranking.line_of("a").rank == 4);
  CHECK(ranking.line_of("c").rank == 1);
  CHECK(ranking.lines(3, 10).empty());
}

TEST_CASE("periods follow the calendar across a new year") {
  const Day friday = day(2027y / 1 / 1);
  const auto from = [](year_month_day first, year_month_day last) {
    return Days{.first = day(first), .last = day(last)};
  };
  CHECK((days_of(Period::week, friday) == from(2026y / 12 / 28, 2027y / 1 / 3)));
  CHECK((days_of(Period::week, friday + 2) == days_of(Period::week, friday)));
  CHECK((days_before(Period::week, friday) == from(2026y / 12 / 21, 2026y / 12 / 27)));
  CHECK((days_before(Period::month, friday) == from(2026y / 12 / 1, 2026y / 12 / 31)));
  CHECK((days_before(Period::month, day(2028y / 3 / 31)) == from(2028y / 2 / 1, 2028y / 2 / 29)));
  CHECK(days_before(Period::all, friday).last == friday - 1);
}

TEST_CASE("a search gives the best matches, whether they are few or many, in any case") {
  NameSearch search;
  Ranking<std::string> ranking;
  const auto add = [&](const std::string& name, std::int64_t points) {
    search.add(name);
    ranking.add(name, {.points = points, .units = 1});
  };
  for (int number = 0; number < 20'000; ++number) add(fmt::format("Otter{}", number), number);
  add("Équipe", 1);
  search.add("Équipe");
  CHECK((names_in(search.find("oTT", ranking, 2)) ==
         std::vector<std::string>{"Otter19999", "Otter19998"}));
  CHECK((names_in(search.find("r1234", ranking, 2)) ==
         std::vector<std::string>{"Otter12349", "Otter12348"}));
  CHECK((names_in(search.find("e\u0301QU", ranking, 9)) == std::vector<std::string>{"Équipe"}));
  CHECK(search.find("9otter", ranking, 9).empty());
}

TEST_CASE("a team overtakes only if it is behind and faster") {
  const Time noon = sys_days(2026y / 8 / 9) + 12h;
  const Day today = day_of(noon);
  CHECK(pace_of(
            {{today - 8, {.points = 9999}}, {today - 7, {.points = 700}}, {today, {.points = 50}}},
            noon) == 100);
  CHECK(days_to_meet({.points = 100, .pace = 30}, {.points = 200, .pace = 10}) == 5);
  CHECK(days_to_meet({.points = 200, .pace = 10}, {.points = 100, .pace = 30}) == 5);
  CHECK_FALSE(days_to_meet({.points = 100, .pace = 10}, {.points = 200, .pace = 30}));
  CHECK_FALSE(days_to_meet({.points = 100, .pace = 10}, {.points = 200, .pace = 10}));
}

TEST_CASE("the units that a donor is told to return are just enough for the bonus") {
  for (const Standing standing : {Standing{}, Standing{.good_share = kWholeUnit / 2},
                                  Standing{.good_share = 11 * kWholeUnit, .bad_tickets = 7}}) {
    const auto after = [&](std::int64_t units) {
      return Standing{.good_share = standing.good_share + (units * kWholeUnit),
                      .bad_tickets = standing.bad_tickets};
    };
    CHECK(after(standing.units_to_bonus()).earns_bonus());
    CHECK_FALSE(after(standing.units_to_bonus() - 1).earns_bonus());
  }
}

TEST_CASE("readers get their share while the server is busy, and all they want while it is not") {
  using web::Throttle;
  const auto answers_in_a_minute = [](double threads_at_work) {
    Throttle::Seconds now = 1h;
    Throttle throttle(0.05, [&] { return threads_at_work * now.count(); });
    int answers = 0;
    while (now < 1h + 60s) {
      const auto delay = throttle.delay(Throttle::Moment(now));
      now += delay > 0s ? std::max<Throttle::Seconds>(delay, 1ms) : 10ms;
      if (delay > 0s) continue;
      throttle.charge(10ms);
      ++answers;
    }
    return answers;
  };
  CHECK(answers_in_a_minute(0.1) == doctest::Approx(6000).epsilon(0.01));
  CHECK(answers_in_a_minute(2) == doctest::Approx(300).epsilon(0.03));
}

TEST_CASE("in CSV, text stays text and a figure stays a figure") {
  using namespace web;
  const std::vector<Row> rows{{words("=1+1"), figure(-1200)},
                              {words("say \"hi\", all"), words("007")},
                              {words("'tis"), words("1e5")},
                              {words("Ee"), words("@x")}};
  CHECK(csv_of({.columns = {"A", "B"}, .rows = rows_for(rows, std::identity())}) ==
        "\uFEFF\"A\",\"B\"\r\n\"'=1+1\",-1200\r\n\"say \"\"hi\"\", "
        "all\",\"'007\"\r\n\"''tis\",\"'1e5\"\r\n\"Ee\",\"'@x\"\r\n");
}

TEST_CASE("a peer's record about a donor or a team needs the right signer") {
  const Directory directory = samples::directory();
  const PublicKey donor = samples::key_of("donor").public_key();
  const auto check = [&]<class T>(const T& record, const char* signer) {
    check_record(Signed<T>::sign(record, samples::key_of(signer)).envelope(), nullptr, directory);
    return true;
  };
  CHECK(check(Hide{.donor = donor}, "donor"));
  CHECK(check(Hide{.donor = donor}, "east"));
  CHECK(check(Cancel{.donor = donor}, "east"));
  CHECK_REJECTED(check(Hide{.donor = donor}, "stranger"), "only staff");
  CHECK_REJECTED(check(Cancel{.donor = donor}, "donor"), "only staff");

  Team team =
      changed_team(std::nullopt, 1,
                   Signed<TeamChange>::sign({.name = "A"}, samples::key_of("donor")), "origin", {});
  CHECK(check(team, "origin"));
  CHECK_REJECTED(check(team, "donor"), "not signed by a key");
  team.change.payload += ' ';
  CHECK_REJECTED(check(team, "origin"), "altered or forged");
  CHECK_REJECTED(check(ProjectNote{.origin = "origin"}, "other"), "not signed by a key");
}

}  // namespace foldpost::stats
