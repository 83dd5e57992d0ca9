#include <spdlog/spdlog.h>

#include "common/server/database/migrate.hpp"
#include "common/server/database/private_postgres.hpp"
#include "common/server/journal/journal.hpp"
#include "common/server/journal/registers.hpp"
#include "common/server/stats/keeper.hpp"
#include "common/server/stats/tallies.hpp"
#include "tests/unit/samples.hpp"

namespace foldpost::stats {
namespace {

using samples::key_of;

constexpr int kDonors = 6;
constexpr int kTickets = 60;
constexpr std::array kNames{"ada", "Ada", "O'Brien [FR]", "李雷"};

struct SetClock final : os::Clock {
  [[nodiscard]] Time now() const override { return time; }
  [[nodiscard]] Instant steady() const override { return {}; }

  /// It moves on by days, past the end of a week and of a month.
  Time time = samples::kIssuedAt - (20 * 24h);
};

/// What one ticket should count for. The story knows, since it wrote the records to that end.
struct Truth {
  int donor = 0;
  std::string name;
  std::int64_t team = 0;
  Time at;
  std::int64_t points = 0;
};

/// A random set of records, with what they must come to.
class Story {
 public:
  explicit Story(Random& random) : random_(random) {
    for (int ticket = 0; ticket < kTickets; ++ticket) add_ticket();
    for (int donor = 0; donor < kDonors; ++donor) add_flags(donor);
    add_team();
  }

  template <class Key>
  [[nodiscard]] std::vector<Line<Key>> lines(Days days, Key Truth::* key,
                                             std::optional<std::int64_t> team = {}) const {
    std::map<Key, Score> sums;
    for (Truth credit : credits_) {
      if (hidden_.contains(credit.donor)) credit.name = "Anonymous";
      if (cancelled_.contains(credit.donor) || !days.contain(day_of(credit.at)) ||
          team.value_or(credit.team) != credit.team)
        continue;
      sums[credit.*key] += {.points = credit.points, .units = 1};
    }
    std::vector<Line<Key>> ranked;
    for (const auto& [who, score] : sums) {
      const auto ahead = std::ranges::count_if(
          sums, [&](const auto& other) { return other.second.points > score.points; });
      ranked.push_back({.key = who, .score = score, .rank = ahead + 1});
    }
    std::ranges::stable_sort(ranked, {}, &Line<Key>::rank);
    return ranked;
  }

  /// Shuffled, and some twice. A record's ticket travels with it.
  std::vector<Envelope> arrivals() {
    std::vector<Envelope> records = records_;
    std::ranges::sample(records_, std::back_inserter(records), std::ssize(records_) / 3, random_);
    std::ranges::shuffle(records, random_);
    std::vector<Envelope> sent;
    for (const Envelope& record : records) {
      if (const auto ticket = ticket_of(record)) sent.push_back(tickets_.at(*ticket));
      sent.push_back(record);
    }
    return sent;
  }

 private:
  int below(int count) { return static_cast<int>(random_() % count); }
  static PrivateKey donor_key(int donor) { return key_of(fmt::format("donor {}", donor)); }

  template <class T>
  void sign(T record, const PrivateKey& key) {
    records_.push_back(Signed<T>::sign(std::move(record), key).envelope());
  }

  void add_ticket() {
    Truth truth{.donor = below(kDonors),
                .name = kNames.at(below(kNames.size())),
                .team = below(3),
                .at = samples::kIssuedAt - (below(2) == 0 ? below(48) * 1h : below(70) * 24h),
                .points = 100L * (1 + below(4))};
    Ticket ticket = samples::ticket();
    ticket.donor = donor_key(truth.donor).public_key();
    ticket.host = key_of(fmt::format("host {}", below(4))).public_key();
    ticket.name = truth.name;
    ticket.team = truth.team;
    ticket.unit.project_name = below(2) == 0 ? "villin" : "dhfr";
    tickets_[ticket.id] = Signed<Ticket>::sign(ticket, key_of("origin")).envelope();

    const Hash manifest = sha256("first");
    const std::int64_t steps = below(8) == 0 ? 0 : 1000;
    const auto receipt = [&](const char* server, const Hash& of, Duration later,
                             std::int64_t points) {
      sign(Receipt{.ticket = ticket.id,
                   .manifest = of,
                   .server = server,
                   .accepted_at = truth.at + later,
                   .steps = steps,
                   .points = steps == 0 ? 0 : points},
           key_of(server));
    };
    const auto verdict = [&](Outcome outcome, Duration later) {
      sign(Verdict{.ticket = ticket.id,
                   .manifest = manifest,
                   .judged_at = truth.at + later,
                   .outcome = outcome},
           key_of("origin"));
    };
    receipt("east", manifest, 0h, truth.points);
    if (below(2) == 0) receipt("west", manifest, 30h, 7);
    const int ending = below(5);
    if (ending >= 1) receipt("origin", manifest, 50h, 3);
    // Earlier and worth more, but not what the origin judged.
    if (ending >= 1 && below(3) == 0) receipt("west", sha256("second"), -24h, 9999);
    if (ending >= 2) verdict(ending == 2 ? Outcome::not_needed : Outcome::used, 52h);
    if (ending == 4) verdict(Outcome::invalid, 51h);
    if (ending != 4 && steps > 0) credits_.push_back(truth);
  }

  /// Each flag is turned on and off a few times, so an odd number leaves it on.
  void add_flags(int donor) {
    const PublicKey key = donor_key(donor).public_key();
    for (const PrivateKey& signer : {donor_key(donor), key_of("origin")}) {
      const int hides = std::max(0, below(6) - 2);
      for (int version = 1; version <= hides; ++version)
        sign(Hide{.donor = key, .version = version, .hidden = version % 2 == 1}, signer);
      if (hides % 2 == 1) hidden_.insert(donor);
    }
    const int cancels = std::max(0, below(5) - 2);
    for (int version = 1; version <= cancels; ++version)
      sign(Cancel{.donor = key, .version = version, .cancelled = version % 2 == 1}, key_of("east"));
    if (cancels % 2 == 1) cancelled_.insert(donor);
  }

  void add_team() {
    const auto next = [&](const std::optional<Team>& before, const char* name, Duration later) {
      const Team team =
          changed_team(before, 1, Signed<TeamChange>::sign({.name = name}, donor_key(0)), "origin",
                       samples::kIssuedAt + later);
      sign(team, key_of("origin"));
      return team;
    };
    next(next(std::nullopt, "Founded", 0h), "Renamed", 1h);
    next(next(next(std::nullopt, "Given the number again", 2h), "Edited", 3h), "Edited twice", 4h);
  }

  Random& random_;
  std::vector<Envelope> records_;
  std::map<TicketId, Envelope> tickets_;
  std::vector<Truth> credits_;
  std::set<int> hidden_;
  std::set<int> cancelled_;
};

void check_against(const Story& story, const Standings& standings) {
  for (const auto& window : standings.donors().windows())
    CHECK((window.ranking.all() == story.lines(window.days, &Truth::name)));
  for (const auto& window : standings.teams().windows())
    CHECK((window.ranking.all() == story.lines(window.days, &Truth::team)));
  for (const std::int64_t team : {0, 1, 2})
    CHECK((standings.members(team).all() == story.lines({}, &Truth::name, team)));
  CHECK(standings.card(1).name == "Renamed");
}

std::vector<std::string> problems_in(Database& database) {
  AuditReport report;
  database.read_blocking([&](Transaction& tx) { audit_tallies(tx, report); });
  return report.problems;
}

/// A new server takes the records in, with its stats some way behind.
void play(Story& story, const std::string& connection, Random& random) {
  Database database(connection);
  database.transact_blocking([](Transaction& tx) {
    tx.run_script("DROP SCHEMA public CASCADE; CREATE SCHEMA public");
    prepare_database(tx, "origin", {});
  });
  SetClock clock;
  Journal journal;
  Journal other;
  Keeper keeper(database, clock, true);
  keeper.step();
  for (const auto page : story.arrivals() | std::views::chunk(1 + (random() % 20))) {
    const auto append = [&](Transaction& tx) {
      for (const Envelope& record : page) journal.append(tx, record);
    };
    const auto append_and_fail = [&](Transaction& tx) {
      append(tx);
      throw Error("no commit");
    };
    // What a journal remembers must not outlast a rollback, or miss another process's records.
    if (random() % 4 == 0) CHECK_THROWS(database.transact_blocking(append_and_fail));
    if (random() % 4 == 0) {
      database.transact_blocking([&](Transaction& tx) { other.append(tx, page.front()); });
    }
    database.transact_blocking(append);
    if (random() % 3 != 0) {
      clock.time += 24h;
      keeper.step();
    }
    if (random() % 10 == 0) CHECK(problems_in(database).empty());
  }
  while (!keeper.step()) {
  }
  keeper.look([&](const Standings& kept) { check_against(story, kept); });
  database.read_blocking(
      [&](Transaction& tx) { check_against(story, Standings(tx, day_of(clock.now()))); });
  CHECK(problems_in(database).empty());
  AuditReport of_memory;
  keeper.audit(of_memory);
  CHECK(of_memory.problems.empty());
}

}  // namespace

TEST_CASE("totals kept step by step are those of the records, in any order and with duplicates") {
  const os::ScratchFolder folder(fs::temp_directory_path());
  const PrivatePostgres postgres(os::real_disk(), folder.path() / "postgres", {});
  spdlog::set_level(spdlog::level::warn);
  for (int seed = 1; seed <= 4; ++seed) {
    CAPTURE(seed);
    Random random = samples::seeded(seed);
    Story story(random);
    for (int order = 0; order < 2; ++order) play(story, postgres.connection_string(), random);
  }
}

TEST_CASE("ranks are read again if a crash undoes a batch, even when its number is used again") {
  const os::ScratchFolder folder(fs::temp_directory_path());
  const PrivatePostgres postgres(os::real_disk(), folder.path() / "postgres", {});
  Database database(postgres.connection_string());
  database.transact_blocking([](Transaction& tx) { prepare_database(tx, "origin", {}); });
  const SetClock clock;
  Journal journal;
  Keeper keeper(database, clock, true);
  const auto credit = [&](std::int64_t points) {
    const Parcel result = samples::parcel();
    database.transact_blocking([&](Transaction& tx) {
      journal.append(tx, result.ticket.envelope());
      journal.append(tx, samples::receipt(result, "east", 1h, points).envelope());
    });
    keeper.step();
  };
  credit(100);
  database.transact_blocking([](Transaction& tx) {
    tx.run_script(
        "TRUNCATE earnings, name_totals, name_days, name_hosts, name_projects, team_days, "
        "project_days;"
        "UPDATE stats_progress SET position = 0, batch = 0");
  });
  credit(20);
  CHECK(keeper.look([](const Standings& kept) {
    return kept.teams().in(Period::all).line_of(0).score.points;
  }) == 120);
}

}  // namespace foldpost::stats
