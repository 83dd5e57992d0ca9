#include "common/server/pages/network_state.hpp"

namespace foldpost::web {
namespace {

constexpr Duration kStaleAfter = 10s;
constexpr Duration kBehindAfter = 1min;
constexpr Duration kChecksStuckAfter = 1h;

struct Wording {
  const char* text;
  const char* runbook;
};

/// In the order of Ailment.
constexpr std::array kWordings{
    Wording("{} is down, or cut off from this server.", "an-outage"),
    Wording("{} cannot reach its database, so it issues and accepts nothing.", "an-outage"),
    Wording("{} cannot store results, as its disk is full or its store is down.", "a-full-disk"),
    Wording("{} is running with a retired key, so it issues and accepts nothing.", "a-lost-key"),
    Wording("{} has no healthy collector.", "no-healthy-collector"),
    Wording("Some results on {} have only one copy.", "results-with-one-copy"),
    Wording("{} lacks a good copy of a file.", "a-damaged-file"),
    Wording("Checks of results are stuck on {}.", "a-result-that-cannot-be-checked"),
    Wording("{} is behind, so its figures are old.", "a-server-that-is-behind"),
    Wording("{} is drained for maintenance, so it issues and accepts nothing.", "a-drained-server"),
    Wording("The clock of {} is over a minute from another server's.", "clocks-that-disagree"),
    Wording("The project {} is held, as its units keep failing.", "a-held-project"),
    Wording("{} is due for a backup.", "an-old-backup"),
    Wording("{} is late in sealing its old records.", "records-that-are-not-sealed"),
    Wording("{} has a warning that only staff can read.", "another-warning")};

Ailment ailment_of(Trouble trouble) {
  switch (trouble) {
    case Trouble::no_database:
      return Ailment::no_database;
    case Trouble::retired:
      return Ailment::retired;
    case Trouble::no_room:
      return Ailment::full;
    case Trouble::drained:
      return Ailment::drained;
    case Trouble::no_collector:
      return Ailment::no_collector;
    case Trouble::clock:
      return Ailment::clock;
    case Trouble::unchecked:
      return Ailment::stuck_checks;
    case Trouble::damaged_file:
      return Ailment::damaged_file;
    case Trouble::one_copy:
      return Ailment::one_copy;
    case Trouble::old_backup:
      return Ailment::old_backup;
    case Trouble::unsealed:
      return Ailment::unsealed;
    // A hoarder is not told that it has been noticed.
    default:
      return Ailment::other;
  }
}

std::vector<Ailment> ailments_of(const NetworkMember& server, Time now) {
  if (!server.up) return {Ailment::down};
  const Vitals vitals = server.vitals.value_or(Vitals());
  std::vector found(std::from_range, vitals.troubles | std::views::transform(ailment_of));
  // Release 0.2.0 does not say what its warnings are about.
  if (vitals.troubles.empty() && vitals.drained) found.push_back(Ailment::drained);
  if (vitals.troubles.empty() && vitals.days_until_full == 0) found.push_back(Ailment::full);
  if (found.size() < vitals.warnings.size()) found.push_back(Ailment::other);
  if (vitals.lag > kBehindAfter) found.push_back(Ailment::behind);
  const Time its_now = now + server.clock_skew.value_or(Duration::zero());
  if (server.role == Role::work &&
      its_now - vitals.backlog_since.value_or(its_now) > kChecksStuckAfter)
    found.push_back(Ailment::stuck_checks);
  return found;
}

std::optional<std::string> notice_of_holding(const std::vector<NetworkMember>& network, Time now) {
  std::vector<std::string> away;
  std::int64_t held = 0;
  bool is_lasting = false;
  for (const NetworkMember& server : network) {
    if (server.role == Role::work && !is_in_service(server, now)) away.push_back(server.name);
    if (server.role != Role::collect || !server.vitals) continue;
    held += server.vitals->backlog;
    is_lasting |= now - server.vitals->backlog_since.value_or(now) > kBehindAfter;
  }
  if (held == 0 || (away.empty() && !is_lasting)) return std::nullopt;
  return fmt::format("Collectors have credited {}, and hold {} until {} can take {}.",
                     count_of(held, "result"), held == 1 ? "it" : "them",
                     away.empty() ? "a work server" : fmt::to_string(fmt::join(away, " or ")),
                     held == 1 ? "it" : "them");
}

}  // namespace

std::string Problem::describe() const {
  return fmt::format(fmt::runtime(kWordings.at(std::to_underlying(ailment)).text), subject);
}

std::string Problem::runbook() const {
  return kWordings.at(std::to_underlying(ailment)).runbook;
}

bool is_in_service(const NetworkMember& server, Time now) {
  return std::ranges::none_of(ailments_of(server, now), [](Ailment ailment) {
    return ailment <= Ailment::retired || ailment == Ailment::drained;
  });
}

std::set<Problem> find_problems(const std::vector<NetworkMember>& network,
                                std::optional<Time> stats_as_of, Time now) {
  std::set<Problem> problems;
  for (const NetworkMember& server : network) {
    for (const Ailment ailment : ailments_of(server, now)) problems.emplace(ailment, server.name);
  }
  if (!stats_as_of || now - *stats_as_of > kStaleAfter)
    problems.emplace(Ailment::behind, network.front().name);
  return problems;
}

std::vector<std::string> notices_for(const std::vector<NetworkMember>& network,
                                     std::optional<Time> stats_as_of, Time now) {
  std::vector<std::string> notices;
  if (auto holding = notice_of_holding(network, now)) notices.push_back(*std::move(holding));
  const Duration age =
      std::max(now - stats_as_of.value_or(now), network.front().vitals.value_or(Vitals()).lag);
  if (age > kStaleAfter) {
    notices.push_back(fmt::format("These figures are {} old. Another server may have newer ones.",
                                  foldpost::describe(age)));
  }
  std::vector<std::string> unreached;
  for (const NetworkMember& server : network) {
    if (!server.up) unreached.push_back(server.name);
  }
  if (!unreached.empty()) {
    notices.push_back(
        fmt::format("This server cannot reach {}, so its figures may lack the latest results.",
                    fmt::join(unreached, " or ")));
  }
  return notices;
}

}  // namespace foldpost::web
