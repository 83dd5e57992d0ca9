#include "bench/forgers/fleet.hpp"

#include <deque>
#include <queue>
#include <set>

#include "common/records/points.hpp"
#include "work_server/auditing/rules.hpp"

namespace foldpost::bench {
namespace {

using namespace audit_rules;

// What is assumed of the volunteers.
constexpr Duration kUnitTime = 5h;
constexpr Duration kSetUpTime = 30s;
constexpr std::size_t kKinds = 100;
/// A donor's units are log-normal: the median is 20, and the mean 150.
constexpr double kLogUnits = 3;
constexpr double kLogUnitsSpread = 2;
constexpr double kWithholdsState = 0.05;
constexpr double kFaultyDevices = 0.01;
/// For each of a faulty device's units.
constexpr double kErrorChance = 0.1;
/// The default bonus, for such a unit.
constexpr double kBonus = 2.68;
constexpr std::int64_t kStretchSteps = 1000;

struct Donor {
  std::size_t kind = 0;
  std::int64_t units_left = 0;
  bool is_forger = false;
  bool is_faulty = false;
  bool is_caught = false;
  std::int64_t units = 0;
  Trust trust;
  std::vector<std::size_t> reviewable;
};

struct Result {
  std::size_t donor = 0;
  Time at;
  double points = 0;
  /// Its stretches that are not what a replay gives, as bits.
  unsigned wrong = 0;
  bool is_under_audit = false;
  bool is_withdrawn = false;
};

struct Audit {
  std::size_t result = 0;
  AuditPlan plan;
  Time expires_at;
  std::vector<std::size_t> replayers;
  std::vector<Answer> answers;
};

Answer answer_saying(std::string_view what) {
  return {.digest = sha256(what)};
}

class Fleet {
 public:
  Fleet(const AuditScenario& scenario, std::int64_t seed)
      : scenario_(scenario), forgers_(scenario.forgers.value_or(Forgers())), random_(seed) {
    std::vector<double> weights;
    for (std::size_t kind = 1; kind <= kKinds; ++kind)
      weights.push_back(1.0 / static_cast<double>(kind));
    kinds_ = {weights.begin(), weights.end()};
    for (std::int64_t place = 0; place < scenario.stretches; ++place)
      chain_.stretches.push_back({.first_step = place * kStretchSteps, .seed = 1});
  }

  AuditFigures run() {
    for (std::int64_t host = 0; host < scenario_.hosts; ++host)
      events_.emplace(Time(from_seconds(chance() * to_seconds(kUnitTime))),
                      add_donor(host < forgers_.hosts), std::nullopt);
    // Forgers stop then, and the audits of their last units have time to end.
    forging_ends_ = Time(scenario_.days * 24h);
    for (const Time end = forging_ends_ + (scenario_.forgers ? kAuditLasts : 0s); now_ < end;) {
      const auto [at, donor, audit] = events_.top();
      events_.pop();
      now_ = at;
      if (audit) take_answer(donor, *audit);
      go_on(donor, !audit);
    }
    return figures();
  }

 private:
  using Event = std::tuple<Time, std::size_t, std::optional<std::size_t>>;

  double chance() { return std::uniform_real_distribution()(random_); }

  std::size_t add_donor(bool is_forger) {
    Donor& donor = donors_.emplace_back(Donor{.is_forger = is_forger});
    if (is_forger) {
      donor.units_left = forgers_.honest_units + forgers_.forged_units.value_or(1'000'000);
    } else {
      donor.kind = kinds_(random_);
      donor.units_left =
          1 + std::llround(std::lognormal_distribution(kLogUnits, kLogUnitsSpread)(random_));
      donor.is_faulty = chance() < kFaultyDevices;
    }
    return donors_.size() - 1;
  }

  /// The host asks for its next ticket. It has a turn at a replay if it has just returned a unit.
  void go_on(std::size_t id, bool has_turn) {
    if (has_turn && unfinished_.contains(id)) conclude_unit(id, unfinished_.extract(id).mapped());
    const bool is_forger = donors_[id].is_forger;
    if (is_forger && now_ > forging_ends_) return;
    if (donors_[id].units_left == 0 || (is_forger && donors_[id].is_caught))
      id = add_donor(is_forger);
    if (const auto audit = take_replay(id, has_turn)) {
      const Audit& its = audits_[*audit];
      const Duration time =
          confirms_unseen(id, its)
              ? 0s
              : kSetUpTime + (kUnitTime * std::ssize(its.plan.replayed()) / scenario_.stretches);
      replay_time_ += time;
      if (is_forger) {
        forger_time_ += time;
        forger_replay_points_ += pay_of(donors_[id]) *
                                 static_cast<double>(its.plan.replayed().size()) /
                                 static_cast<double>(scenario_.stretches);
      }
      events_.emplace(now_ + time, id, audit);
    } else {
      begin_unit(id);
    }
  }

  static double pay_of(const Donor& donor) {
    return Standing{.good_share = donor.units * kWholeUnit}.earns_bonus() &&
                   donor.trust.probation == 0
               ? kBonus
               : 1;
  }

  void begin_unit(std::size_t id) {
    const Donor& donor = donors_[id];
    Result result{.donor = id, .points = pay_of(donor)};
    const std::int64_t skipped =
        donor.is_forger && donor.units >= forgers_.honest_units ? forgers_.skipped : 0;
    result.wrong = (1U << skipped) - 1;
    for (std::int64_t place = 0; donor.is_faulty && place < scenario_.stretches; ++place) {
      if (chance() < kErrorChance / static_cast<double>(scenario_.stretches))
        result.wrong |= 1U << place;
    }
    const Duration time = kUnitTime * (scenario_.stretches - skipped) / scenario_.stretches;
    if (donor.is_forger) forger_time_ += time;
    unit_time_ += time;
    unfinished_[id] = result;
    // However little it runs, a forger takes two thirds of the time, or its speed would give it
    // away.
    events_.emplace(now_ + std::max<Duration>(time, kUnitTime * 2 / 3), id, std::nullopt);
  }

  void conclude_unit(std::size_t id, Result result) {
    Donor& donor = donors_[id];
    --donor.units_left;
    ++donor.units;
    if (donor.trust.probation > 0) --donor.trust.probation;
    result.at = now_;
    results_.push_back(result);
    donor.reviewable.push_back(results_.size() - 1);
    const bool is_audited = open(results_.size() - 1, false);
    if (is_audited && !donor.is_forger) ++audited_;
    review(id);
  }

  bool open(std::size_t index, bool needs_whole) {
    Result& result = results_[index];
    Donor& donor = donors_[result.donor];
    auto plan = plan_audit({.end_step = scenario_.stretches * kStretchSteps,
                            .stretches = scenario_.stretches,
                            .chain = chain_,
                            .needs_whole = needs_whole},
                           donor.trust, random_);
    if (!plan) return false;
    donor.trust.has_had_whole |= plan->is_whole();
    // A host's last unit has its verdict after the host has gone.
    if (plan->start == StartState::wanted && donor.units_left > 0 && chance() > kWithholdsState) {
      plan->start = StartState::held;
      states_sent_ += donor.is_forger ? 0 : 1;
    }
    result.is_under_audit = true;
    audits_.push_back(
        {.result = index, .plan = *std::move(plan), .expires_at = now_ + kAuditLasts});
    want(audits_.size() - 1);
    return true;
  }

  void want(std::size_t audit) {
    wanted_.at(donors_[results_[audits_[audit].result].donor].kind)
        .emplace(now_ + wait_before_replay(random_), audit);
  }

  void review(std::size_t id) {
    auto& results = donors_[id].reviewable;
    for (auto each = results.end(); donors_[id].trust.to_review > 0 && each != results.begin();) {
      const std::size_t index = *--each;
      if (results_[index].is_under_audit) continue;
      each = results.erase(each);
      if (results_[index].is_withdrawn || now_ - results_[index].at > kAuditLasts) continue;
      open(index, true);
      --donors_[id].trust.to_review;
    }
  }

  std::optional<std::size_t> take_replay(std::size_t id, bool has_turn) {
    const Donor& donor = donors_[id];
    if (donor.units == 0 || donor.trust.probation > 0) return std::nullopt;
    auto& queue = wanted_.at(donor.kind);
    for (auto each = queue.begin();
         each != queue.end() && each->first <= now_ - (has_turn ? 0s : kOverdueAfter);) {
      const std::size_t index = each->second;
      const Audit& audit = audits_[index];
      if (now_ > audit.expires_at) {
        each = queue.erase(each);
      } else if (results_[audit.result].donor == id || std::ranges::contains(audit.replayers, id)) {
        ++each;
      } else {
        queue.erase(each);
        return index;
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] bool confirms_unseen(std::size_t id, const Audit& audit) const {
    return forgers_.collude.value_or(false) && donors_[id].is_forger &&
           donors_[results_[audit.result].donor].is_forger;
  }

  void take_answer(std::size_t id, std::size_t index) {
    Audit& audit = audits_[index];
    Result& result = results_[audit.result];
    const auto stretches = audit.plan.replayed();
    const unsigned covered = ((1U << stretches.size()) - 1)
                             << (stretches.front().first_step / kStretchSteps);
    const Answer host = answer_saying((result.wrong & covered) != 0 ? "the host's" : "right");
    const bool errs =
        donors_[id].is_faulty && chance() < kErrorChance * static_cast<double>(stretches.size()) /
                                                static_cast<double>(scenario_.stretches);
    audit.replayers.push_back(id);
    audit.answers.push_back(
        confirms_unseen(id, audit) ? host : answer_saying(errs ? std::to_string(id) : "right"));
    const Ruling ruling = rule_on(host, audit.answers, 0, "mixed");
    if (ruling.finding == Finding::needs_replay) {
      want(index);
      return;
    }
    result.is_under_audit = false;
    for (const std::size_t place : ruling.outvoted) note_error(audit.replayers[place]);
    Donor& donor = donors_[result.donor];
    if (ruling.finding == Finding::passed) {
      donor.trust.passed += audit.plan.passes;
      if (audit.plan.is_whole()) std::erase(donor.reviewable, audit.result);
    } else if (ruling.finding == Finding::withdrawn) {
      result.is_withdrawn = true;
      note_error(result.donor);
    }
    audit = {};
    review(result.donor);
  }

  void note_error(std::size_t id) {
    donors_[id].trust = Trust::after_error();
    donors_[id].is_caught = true;
    review(id);
  }

  [[nodiscard]] AuditFigures figures() const {
    AuditFigures found{.audit_share =
                           to_seconds(replay_time_) / to_seconds(replay_time_ + unit_time_)};
    double forger_points = forger_replay_points_;
    double lasting = 0;
    for (const Result& result : results_) {
      if (!donors_[result.donor].is_forger) {
        ++found.honest_units;
        found.honest_withdrawn += result.is_withdrawn && result.wrong == 0 ? 1 : 0;
        continue;
      }
      found.forged_units += result.wrong != 0 ? 1 : 0;
      if (result.is_withdrawn) continue;
      forger_points += result.points;
      lasting += result.wrong != 0 ? 1 : 0;
    }
    found.audited = audited_ / static_cast<double>(found.honest_units);
    found.states_sent = states_sent_ / static_cast<double>(found.honest_units);
    if (found.forged_units == 0) return found;
    found.forged_lasting = lasting / static_cast<double>(found.forged_units);
    // The same hosts, had they stayed honest under one key each.
    const double units = to_seconds(scenario_.days * 24h) / to_seconds(kUnitTime);
    const double honest_pay =
        kBonus - ((kBonus - 1) * static_cast<double>(Standing().units_to_bonus()) / units);
    found.forger_gain =
        forger_points / (to_seconds(forger_time_) / to_seconds(kUnitTime)) / honest_pay;
    return found;
  }

  AuditScenario scenario_;
  Forgers forgers_;
  Random random_;
  std::discrete_distribution<std::size_t> kinds_;
  Chain chain_;
  Time now_;
  Time forging_ends_;
  std::priority_queue<Event, std::vector<Event>, std::greater<>> events_;
  std::deque<Donor> donors_;
  std::deque<Result> results_;
  std::deque<Audit> audits_;
  /// By donor.
  std::map<std::size_t, Result> unfinished_;
  std::array<std::set<std::pair<Time, std::size_t>>, kKinds> wanted_;
  Duration unit_time_{};
  Duration replay_time_{};
  Duration forger_time_{};
  double forger_replay_points_ = 0;
  double audited_ = 0;
  double states_sent_ = 0;
};

}  // namespace

AuditFigures simulate_audits(const AuditScenario& scenario, std::int64_t seed) {
  require_between("stretches", scenario.stretches, 1, kMostStretches);
  return Fleet(scenario, seed).run();
}

}  // namespace foldpost::bench
