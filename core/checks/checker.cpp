#include "core/checks/checker.hpp"

#include <openmm/OpenMMException.h>
#include "common/science/sanity.hpp"
#include "core/checks/evidence.hpp"
#include "core/engine/openmm_state.hpp"
#include "core/engine/series.hpp"
#include "core/engine/simulation.hpp"

namespace foldpost::core {
namespace {

constexpr std::size_t kMostSystems = 64;
/// A context takes one or two kB an atom.
constexpr std::int64_t kMostAtoms = 1'000'000;

template <class Read>
auto from_our_files(std::string_view what, const Read& read) {
  try {
    return read();
  } catch (const std::exception& damage) {
    throw Error("the server's own {} is damaged: {}", what, damage.what());
  }
}

bool agrees(double claimed, double found) {
  return std::abs(claimed - found) <= max_energy_difference(found);
}

/// The starting state is the end of the unit before, so its energy is seldom needed again.
bool is_start_vouched_for(const CheckJob& job) {
  return job.earlier_potential && agrees(job.energies.start_potential, *job.earlier_potential);
}

void check_claim(std::string_view what, double claimed, double found) {
  if (!agrees(claimed, found))
    throw BadInput("its {} is {:.1f} kJ/mol, not the {:.1f} that it says", what, found, claimed);
}

/// The signs of the velocities survive the small changes by which a copy might be disguised.
Checked marks_of(const Evidence& result) {
  constexpr std::size_t kSigns = 96;
  const std::vector<double>& positions = result.end.positions;
  const Unit& unit = result.job.unit;
  // With its velocities kept, a trajectory may honestly repeat another.
  const std::string salt = result.job.run.keeps_velocities.value_or(false)
                               ? fmt::format("{}/{}/{}", unit.project, unit.run, unit.clone)
                               : "";
  Checked marks{.position_mark =
                    sha256(salt + std::string(reinterpret_cast<const char*>(positions.data()),
                                              positions.size() * sizeof(double)))};
  const std::vector<int>& atoms = result.facts.moving_atoms;
  if (3 * atoms.size() < kSigns) return marks;
  std::string signs = salt;
  // From atoms far apart, whose velocities no constraint ties together.
  for (std::size_t sign = 0; sign < kSigns; ++sign) {
    signs += vector_of(result.end.velocities,
                       atoms[sign * atoms.size() / kSigns])[static_cast<int>(sign % 3)] > 0
                 ? '+'
                 : '-';
  }
  marks.velocity_mark = sha256(signs);
  return marks;
}

}  // namespace

Checker::StartFacts Checker::evaluate_start(Cached& cached, const CheckJob& job,
                                            const State& start) {
  const std::string name =
      fmt::format("{} {}", job.inputs.at(file_name::kState), groups_of(job.unit));
  if (cached.last_start != name) {
    cached.of_last_start = from_our_files("starting state", [&] {
      const OpenMM::State state = cached.evaluator->evaluate(to_openmm(start), groups_of(job.unit));
      return StartFacts(state.getPotentialEnergy(), largest_force(*cached.system, state));
    });
    cached.last_start = name;
  }
  return cached.of_last_start;
}

void Checker::check_energy(const Evidence& result, Cached& cached) {
  const CheckJob& job = result.job;
  if (result.has_own_start() && !is_start_vouched_for(job))
    check_claim("starting energy", job.energies.start_potential,
                evaluate_start(cached, job, result.start).potential);
  const auto evaluate_end = [&] {
    try {
      return cached.evaluator->evaluate(to_openmm(result.end), groups_of(job.unit));
    } catch (const OpenMM::OpenMMException& failure) {
      throw BadInput("its energy cannot be computed: {}", failure.what());
    }
  };
  const OpenMM::State end = evaluate_end();
  check_claim("potential energy", job.energies.potential, end.getPotentialEnergy());
  if (!result.has_own_start()) return;
  // The host has held itself to this limit, with forces that are a little different.
  constexpr double kMargin = 1.1;
  const double force = largest_force(result.system, end);
  if (force <= kMargin * force_limit(job.run.max_velocity, 0)) return;
  const double limit =
      kMargin *
      force_limit(job.run.max_velocity, evaluate_start(cached, job, result.start).largest_force);
  if (force > limit)
    throw BadInput("a force is {:.4g} kJ/mol/nm, over the limit of {:.4g}", force, limit);
  evaluate_end();  // The series is checked in that context.
}

Checked Checker::check(const CheckJob& job, const std::function<void()>& on_ready) {
  Cached& cached = fetch(job);
  State start = from_our_files("starting state",
                               [&] { return read_state(job.inputs.at(file_name::kState)); });
  auto frame_atoms = from_our_files("list of frame atoms", [&] {
    return read_frame_atoms(job.inputs, cached.system->getNumParticles());
  });
  const SeriesPlan plan =
      from_our_files("series plan", [&] { return read_series_plan(job.inputs); });
  const bool checks_energy = !std::ranges::contains(job.skip, Check::energy);
  if (checks_energy && !cached.evaluator)
    cached.evaluator = std::make_unique<ForceEvaluator>(*cached.system, find_device("cpu"));
  // Before on_ready(), so that a crash in it is not held against the result.
  if (checks_energy && !is_start_vouched_for(job)) evaluate_start(cached, job, start);
  on_ready();

  const Evidence result{.job = job,
                        .system = *cached.system,
                        .facts = cached.facts,
                        .frame_atoms = std::move(frame_atoms),
                        .start = std::move(start),
                        .end = read_state(job.result.at(file_name::kState))};
  check_form(result);
  if (result.has_frames()) check_frames(result);
  check_physics(result);
  if (checks_energy) check_energy(result, cached);
  if (result.has_frames()) check_tables(result, plan);
  if (result.has_frames() && checks_energy)
    check_last_row(result, plan, cached.evaluator->context());
  Checked checked = marks_of(result);
  checked.spread = measure_spread(result);
  return checked;
}

Checker::Cached& Checker::fetch(const CheckJob& job) {
  if (const auto found = std::ranges::find(cache_, job.system, &Cached::hash);
      found != cache_.end()) {
    cache_.splice(cache_.begin(), cache_, found);
    return cache_.front();
  }
  find_device("cpu");  // For the plugins that some forces need.
  auto system =
      from_our_files("system", [&] { return load_system(job.inputs.at(file_name::kSystem)); });
  cache_.push_front(
      {.hash = job.system, .facts = SystemFacts(*system), .system = std::move(system)});
  std::int64_t atoms = 0;
  for (const Cached& each : cache_) atoms += each.system->getNumParticles();
  while (cache_.size() > kMostSystems || (cache_.size() > 1 && atoms > kMostAtoms)) {
    atoms -= cache_.back().system->getNumParticles();
    cache_.pop_back();
  }
  return cache_.front();
}

}  // namespace foldpost::core
