#include "bench/stats/population.hpp"

#include "common/records/project_note.hpp"
#include "common/server/app/leader.hpp"

namespace foldpost::bench {
namespace {

constexpr std::size_t kEarningsInBatch = 5000;
constexpr double kDays = 120;
constexpr double kShareInNoTeam = 0.3;
/// The nth keenest donor returns n to the minus this as many units as the first.
constexpr double kSkew = 0.75;

constexpr std::array kAdjectives{"Quiet", "Amber",  "Rapid",  "Lunar", "Brisk",  "Polar", "Solar",
                                 "Keen",  "Velvet", "Arctic", "Élan",  "Copper", "Misty"};
constexpr std::array kNouns{"Otter", "Helix", "Comet", "Heron", "Quark", "Maple",
                            "Lynx",  "Prism", "Finch", "Ridge", "Ember", "星火",
                            "Delta", "Fjord", "Moth",  "Kiln",  "Reef"};
constexpr std::array kTeamNouns{"Folders", "Collective", "Overclockers", "Computing Club",
                                "League",  "Lab",        "Society"};

struct Study {
  const char* name;
  const char* cause;
  const char* description;
};
constexpr std::array kStudies{
    Study{.name = "villin",
          .cause = "folding",
          .description = "How the villin headpiece finds its fold, as a test of force fields."},
    Study{.name = "kinase-pockets",
          .cause = "cancer",
          .description =
              "Looks for pockets that open for a moment in a kinase, where a drug could bind."},
    Study{.name = "tau-fibrils",
          .cause = "alzheimers",
          .description = "Follows the first contacts by which tau proteins clump."},
    Study{.name = "18201",
          .cause = "infection",
          .description = "Ranks inhibitors of a viral protease by their free energy of binding."},
    Study{.name = "dhfr",
          .cause = "infection",
          .description = "Why some mutations make an enzyme resist antibiotics."}};

template <AnyId T>
T id_of(std::string_view kind, std::int64_t number) {
  return T::from_bytes(sha256(fmt::format("{} {}", kind, number)).bytes().substr(0, T::kSize));
}

/// Different for every number.
std::string name_from(std::int64_t number, std::string_view gap,
                      std::span<const char* const> nouns) {
  const std::size_t round = number / (kAdjectives.size() * nouns.size());
  return fmt::format("{}{}{}{}", kAdjectives.at(number % kAdjectives.size()), gap,
                     nouns[number % nouns.size()],
                     round == 0 ? "" : fmt::format("{}{}", gap, round));
}

/// A few helices side by side.
ProjectPicture made_up_molecule(std::int64_t helices) {
  constexpr std::int64_t kResiduesInHelix = 22;
  constexpr double kTurnOfResidue = 1.745;
  std::vector<std::int64_t> chain;
  for (std::int64_t residue = 0; residue < helices * kResiduesInHelix; ++residue) {
    const auto [helix, along] = std::div(residue, kResiduesInHelix);
    const double turn = kTurnOfResidue * static_cast<double>(residue);
    chain.insert(chain.end(), {(70 * helix) + std::lround(23 * std::cos(turn)),
                               15 * (helix % 2 == 0 ? along : kResiduesInHelix - 1 - along),
                               std::lround(23 * std::sin(turn))});
  }
  return {.chains = {chain}};
}

ProjectDetails made_up_details(const Study& study, std::int64_t place, Time added_at) {
  constexpr std::int64_t kSteps = 250'000;
  ProjectDetails details{
      .name = study.name,
      .added_at = added_at,
      .group = study.cause,
      .unit =
          {.atoms = 30'000 * place, .steps = kSteps, .points = 55'000, .time = 2h, .deadline = 48h},
      .progress = {
          .trajectories = 10'000, .steps_total = 1'000'000 * kSteps, .time_left = 40 * 24h}};
  for (std::int64_t day = 0; day < ProjectProgress::kDaysKept; ++day)
    details.progress.earlier_days.push_back(details.progress.steps_done += 3000 * place * kSteps);
  return details;
}

void add_records(Transaction& tx, Leader& leader, std::int64_t teams) {
  const auto append = [&]<class T>(T record) {
    leader.journal.append(tx, Signed<T>::sign(std::move(record), leader.folder.key).envelope());
  };
  const Time founded_at = leader.clock.now() - from_seconds(kDays * to_seconds(24h));
  for (const auto& [place, study] : std::views::enumerate(kStudies)) {
    const auto picture =
        Signed<ProjectPicture>::sign(made_up_molecule(3 + place), leader.folder.key);
    leader.journal.append(tx, picture.envelope());
    ProjectDetails details = made_up_details(study, 1 + place, founded_at);
    details.picture = picture.hash();
    append(ProjectNote{.project = id_of<ProjectId>(study.name, 0),
                       .origin = leader.self.name,
                       .description = study.description,
                       .cause = study.cause,
                       .noted_at = leader.clock.now(),
                       .details = details});
  }
  for (std::int64_t number = 1; number < teams; ++number) {
    const TeamChange change{
        .name = name_from(number, " ", kTeamNouns),
        .url = fmt::format("https://example.org/team{}", number),
        .description = "A made-up team, for the benchmark. Anyone with a spare GPU is welcome.",
        .leader = id_of<PublicKey>("donor", number),
        .founder_name = name_from(number, "", kNouns)};
    append(changed_team(std::nullopt, number, Signed<TeamChange>::sign(change, leader.folder.key),
                        leader.self.name, founded_at));
  }
}

class Volunteers {
 public:
  Volunteers(const Population& size, Time now) : size_(size), now_(now), random_(size.seed) {
    for (std::int64_t place = 1; place <= size.donors; ++place)
      all_weights_ += std::pow(place, -kSkew);
  }

  /// Call for each donor in turn.
  void add_earnings(std::int64_t donor, stats::Earnings& earnings) {
    // Everyone has one unit, and the rest are dealt out by keenness.
    weights_so_far_ += std::pow(donor + 1, -kSkew);
    const std::int64_t dealt = donor + 1 +
                               std::llround(static_cast<double>(size_.receipts - size_.donors) *
                                            weights_so_far_ / all_weights_);
    const std::int64_t units = dealt - tickets_;
    const std::int64_t hosts = 1 + (units / 300);
    const double speed = std::exp(2 * uniform());
    const double first_day_ago = kDays * (units > 50 ? std::sqrt(uniform()) : uniform());
    const double last_day_ago =
        uniform() < (units > 50 ? 0.8 : 0.2) ? 0 : first_day_ago * uniform();
    stats::Earning earning{.donor = id_of<PublicKey>("donor", donor),
                           .name = name_from(donor, "", kNouns),
                           .team = team_of(donor)};
    for (; tickets_ < dealt; ++tickets_) {
      const Study& study = kStudies.at(random_() % kStudies.size());
      earning.ticket = TicketId::parse(fmt::format("{:032x}", tickets_));
      earning.host = id_of<PublicKey>(earning.name, tickets_ % hosts);
      earning.project = id_of<ProjectId>(study.name, 0);
      earning.project_name = study.name;
      earning.run = tickets_ / 5000;
      earning.clone = tickets_ / 50 % 100;
      earning.gen = tickets_ % 50;
      earning.at =
          now_ - from_seconds(to_seconds(24h) * std::lerp(last_day_ago, first_day_ago, uniform()));
      earning.issued_at = earning.at - 3h;
      earning.points = std::llround(55'000 * speed * (1 + uniform()));
      earnings[earning.ticket] = earning;
    }
  }

 private:
  double uniform() { return std::uniform_real_distribution()(random_); }

  /// Every team has one of the idlest donors. A few teams have most of the rest.
  std::int64_t team_of(std::int64_t donor) {
    if (size_.donors - donor < size_.teams) return size_.donors - donor;
    if (uniform() < kShareInNoTeam) return 0;
    return static_cast<std::int64_t>(std::pow(size_.teams, uniform()));
  }

  Population size_;
  Time now_;
  Random random_;
  double all_weights_ = 0;
  double weights_so_far_ = 0;
  std::int64_t tickets_ = 0;
};

}  // namespace

void populate(const fs::path& server, const Population& size) {
  const ServerFolder folder = ServerFolder::open(server);
  Leader leader({.folder = folder, .disk = os::real_disk()});
  leader.database.transact_blocking([&](Transaction& tx) { add_records(tx, leader, size.teams); });
  Volunteers volunteers(size, leader.clock.now());
  stats::Earnings earnings;
  for (std::int64_t donor = 0; donor < size.donors; ++donor) {
    volunteers.add_earnings(donor, earnings);
    if (earnings.size() < kEarningsInBatch && donor + 1 < size.donors) continue;
    leader.database.write_derived([&](Transaction& tx) { stats::set_earnings(tx, earnings); });
    earnings.clear();
  }
}

}  // namespace foldpost::bench
