#include "core/import/import_run.hpp"

#include <openmm/CompoundIntegrator.h>
#include <openmm/NonbondedForce.h>
#include <openmm/internal/NonbondedForceImpl.h>
#include <ranges>

#include <cmath>
#include <set>

#include "common/base/compress.hpp"
#include "common/os/disk.hpp"
#include "common/science/sanity.hpp"
#include "core/engine/forces.hpp"
#include "core/engine/frames.hpp"
#include "core/engine/openmm_state.hpp"
#include "core/engine/series.hpp"
#include "core/engine/simulation.hpp"
#include "core/import/frame_contents.hpp"
#include "core/import/starting_state.hpp"
#include "core/import/system_traits.hpp"

namespace foldpost::core {
namespace {

using OpenMM::NonbondedForce;

constexpr int kTrialSteps = 10;

/// The next size that every platform's FFT takes as it is.
int fft_size(int least) {
  for (int size = least;; ++size) {
    int rest = size;
    for (const int factor : {2, 3, 5, 7}) {
      while (rest % factor == 0) rest /= factor;
    }
    if (rest == 1) return size;
  }
}

// Left free, the grid follows the system's default box, which may be stale, and each platform
// rounds it in its own way.
void pin_pme(OpenMM::System& system, const State& state) {
  const std::vector box(std::from_range, state.box);
  system.setDefaultPeriodicBoxVectors(vector_of(box, 0), vector_of(box, 1), vector_of(box, 2));
  for (int index = 0; index < system.getNumForces(); ++index) {
    auto* force = dynamic_cast<NonbondedForce*>(&system.getForce(index));
    if (force == nullptr) continue;
    const auto pin = [&](bool dispersion, auto setter) {
      double alpha = 0;
      std::array<int, 3> grid{};
      OpenMM::NonbondedForceImpl::calcPMEParameters(system, *force, alpha, grid[0], grid[1],
                                                    grid[2], dispersion);
      (force->*setter)(alpha, fft_size(grid[0]), fft_size(grid[1]), fft_size(grid[2]));
    };
    const bool lj_pme = force->getNonbondedMethod() == NonbondedForce::LJPME;
    if (lj_pme || force->getNonbondedMethod() == NonbondedForce::PME) {
      pin(false, &NonbondedForce::setPMEParameters);
    }
    if (lj_pme) pin(true, &NonbondedForce::setLJPMEParameters);
  }
}

XmlInput model_xml(const ImportJob& job, const std::optional<fs::path>& given, const char* input,
                   std::string_view kind) {
  if (given) return {*given, kind};
  if (!job.like) throw BadInput("there is no {}.xml", input);
  return XmlInput::imported(job.like->files.at(input),
                            fmt::format("the {} of {}", input, job.like->name));
}

void check_atoms(const XmlInput& xml, const OpenMM::System& system, const GivenState& given) {
  require_between("the number of atoms in " + xml.name(), system.getNumParticles(), 1,
                  static_cast<int>(kMaxAtoms));
  if (given.state.atoms() != system.getNumParticles()) {
    throw BadInput("{} has {} atoms but {} has {}: serialize both from the same simulation",
                   given.name, with_commas(given.state.atoms()), xml.name(),
                   with_commas(system.getNumParticles()));
  }
  if (atoms_with_mass(system).empty())
    throw BadInput("no particle in {} has mass, so nothing can move", xml.name());
}

void check_integrator(const XmlInput& xml, const OpenMM::System& system,
                      std::vector<std::string>& notes) {
  if (xml.type().starts_with("Variable")) {
    notes.emplace_back(
        "OpenMM's states do not hold the last step's size, so each unit picks its first afresh, as "
        "it would after loadState.");
  }
  if (xml.root().select_node("//*[contains(@type, 'NoseHoover')]").node().empty()) return;
  if (has_force(system, "DrudeForce")) {
    throw BadInput(
        "OpenMM reads {} back as a plain NoseHooverIntegrator, which would heat the Drude "
        "particles: use a "
        "DrudeLangevinIntegrator",
        xml.name());
  }
  notes.emplace_back(
      "OpenMM's states do not hold a Nose-Hoover chain, so it starts at rest in each unit, as it "
      "would after loadState.");
}

void check_energy_groups(const ImportJob& job, const XmlInput& xml, const OpenMM::System& system) {
  std::set<int> groups;
  for (int index = 0; index < system.getNumForces(); ++index) {
    groups.insert(system.getForce(index).getForceGroup());
    if (const auto* pairs = dynamic_cast<const NonbondedForce*>(&system.getForce(index)))
      groups.insert(std::max(pairs->getReciprocalSpaceForceGroup(), pairs->getForceGroup()));
  }
  for (const int group : job.energy_groups) {
    if (groups.contains(group)) continue;
    throw BadInput(
        "--energy-groups has {}, but no force of {} is in that group: call setForceGroup first",
        group, xml.name());
  }
}

/// In kelvin: the integrator's, or else those of the forces that have one.
std::vector<double> thermostats_of(const XmlInput& integrator_xml, const OpenMM::Context& context) {
  const OpenMM::Integrator* integrator = &context.getIntegrator();
  pugi::xml_node element = integrator_xml.root();
  if (const auto* compound = dynamic_cast<const OpenMM::CompoundIntegrator*>(integrator)) {
    integrator = &compound->getIntegrator(compound->getCurrentIntegrator());
    element = *std::next(element.begin(), compound->getCurrentIntegrator());
  }
  std::vector<double> found;
  if (const auto own = element.select_node("descendant-or-self::*/@temperature"))
    found.push_back(own.attribute().as_double());
  // OpenMM's and openmmtools' custom thermostats have it by this name.
  for (const auto& [name, value] : globals_of(*integrator)) {
    if (name == "kT" && value > 0) found.push_back(value / kGasConstant);
  }
  for (const auto* ending : {"AndersenTemperature", "MonteCarloTemperature"}) {
    for (const auto& [name, value] : context.getParameters()) {
      if (name.ends_with(ending)) found.push_back(value);
    }
  }
  return found;
}

/// The usual limit, raised for a system that is hotter or lighter than hydrogen at 300 K.
double velocity_limit(double temperature, double lightest_mass) {
  return kUsualMaxVelocity * std::max(1.0, std::sqrt(temperature / 300 * 1.008 / lightest_mass));
}

State try_steps(const std::string& start_name, const RunFacts& facts, int groups,
                OpenMM::Context& context) {
  try {
    if (!std::isfinite(facts.start_energy)) throw BadInput("its energy is not finite");
    if (!facts.keeps_velocities) draw_velocities(context, facts.temperature, groups);
    context.getIntegrator().step(kTrialSteps);
    State end = capture_state(context);
    check_state(end, kTrialSteps,
                {.atoms = facts.atoms,
                 .moving_atoms = facts.moving_atoms,
                 .max_velocity = facts.max_velocity});
    return end;
  } catch (const std::exception& failure) {
    throw BadInput(
        "a trial of {} steps from {} failed ({}): minimize the structure, as --minimize does, "
        "shorten the "
        "step or, if such speeds are meant, raise --max-velocity",
        kTrialSteps, start_name, failure.what());
  }
}

/// Results are not to be held to what the trial itself does not do.
void learn_from_trial(const OpenMM::Context& context, const State& end, RunFacts& facts) {
  constexpr double kLeastTolerance = 1e-3;
  const OpenMM::System& system = context.getSystem();
  const double tolerance =
      std::max(kLeastTolerance, 10 * context.getIntegrator().getConstraintTolerance());
  if (!find_broken(constraints_of(system), end, tolerance)) facts.constraint_tolerance = tolerance;
  const double temperature = temperature_of(system, end);
  if (temperature < facts.temperature / 3 || temperature > 2 * facts.temperature)
    facts.other_temperatures.push_back(temperature);
}

void write_output(const ImportJob& job, const char* name, std::string_view bytes) {
  os::real_disk().open(job.folder / name, os::Readers::anyone)->append(bytes);
}

template <class T>
void write_model(const ImportJob& job, bool is_given, const XmlInput& xml, const T& object,
                 const char* input, const char* root) {
  write_output(job, input,
               is_given || !job.like ? xml.pack(object, root)
                                     : os::read_file(job.like->files.at(input), kMaxInputBytes));
}

void choose_velocities(const ImportJob& job, const GivenState& given, const OpenMM::System& system,
                       const std::vector<double>& thermostats, Imported& run) {
  RunFacts& facts = run.facts;
  const bool has_velocities =
      std::ranges::any_of(given.state.velocities, [](double each) { return each != 0; });
  if (job.keep_velocities.value_or(false)) {
    if (given.state.velocities.empty())
      throw BadInput(
          "{} has no velocities to keep: get the state with velocities=True, or drop "
          "--keep-velocities",
          given.name);
    facts.keeps_velocities = true;
  }
  if (!thermostats.empty()) facts.thermostat = thermostats.front();
  const auto inherited =
      job.like && !job.integrator ? std::optional(job.like->facts.temperature) : std::nullopt;
  facts.temperature = job.temperature.or_else([&] { return inherited; })
                          .or_else([&] { return facts.thermostat; })
                          .value_or(has_velocities ? temperature_of(system, given.state) : 0);
  if (!std::isfinite(facts.temperature) || facts.temperature <= 0) {
    throw BadInput(
        "clones need a temperature, but no thermostat gives one and {} has no velocities: "
        "give --temperature",
        given.name);
  }
  for (const double kelvin : thermostats) {
    if (kelvin != facts.temperature) facts.other_temperatures.push_back(kelvin);
  }
  const auto is_other = [&](double kelvin) {
    return std::abs(kelvin - thermostats.front()) > 0.01;
  };
  if (const auto other = std::ranges::find_if(thermostats, is_other); other != thermostats.end()) {
    facts.has_two_temperatures = true;
    run.notes.push_back(
        fmt::format("Its thermostat is at {:.5g} K, but its barostat or another thermostat at "
                    "{:.5g} K, so it samples neither.",
                    thermostats.front(), *other));
  }
  if (has_velocities && !facts.keeps_velocities)
    run.notes.emplace_back(
        "Each clone draws velocities of its own. With --keep-velocities it has the state's.");
}

/// `context` is at the run's start.
void describe_model(const ImportJob& job, const XmlInput& system_xml,
                    const XmlInput& integrator_xml, const OpenMM::Context& context, int groups,
                    RunFacts& facts) {
  const OpenMM::System& system = context.getSystem();
  const OpenMM::State start = context.getState(OpenMM::State::Energy, false, groups);
  const auto moving = atoms_with_mass(system);
  const double lightest = std::ranges::min(
      moving | std::views::transform([&](int atom) { return system.getParticleMass(atom); }));
  const double inherited_limit = job.like && !job.system ? job.like->facts.max_velocity : 0;
  facts.atoms = system.getNumParticles();
  facts.moving_atoms = std::ssize(moving);
  facts.max_velocity = job.max_velocity.value_or(
      std::max(inherited_limit, velocity_limit(facts.temperature, lightest)));
  facts.step_size = context.getIntegrator().getStepSize();
  facts.start_energy = start.getPotentialEnergy();
  facts.custom_integrator =
      integrator_xml.type().starts_with("Custom") || integrator_xml.type().starts_with("Compound");
  facts.globals.assign_range(std::views::keys(globals_of(context.getIntegrator())));
  facts.parameters = context.getParameters();
  if (groups != kAllGroups) facts.force_groups = groups;
  facts.forces_hash = forces_hash(system_xml, groups);
  facts.cost_atoms = cost_atoms(system_xml, facts.atoms,
                                system.usesPeriodicBoundaryConditions()
                                    ? std::optional(start.getPeriodicBoxVolume())
                                    : std::nullopt,
                                groups);
  for (const SeriesColumn& column : series_columns(system, job.energy_groups))
    facts.series.push_back(column.heading);
}

Imported import_model(const ImportJob& job, const XmlInput& system_xml,
                      const XmlInput& integrator_xml, const GivenState& given) {
  Imported run{.is_random = system_xml.has_random_seed() || integrator_xml.has_random_seed()};
  RunFacts& facts = run.facts;
  const auto system = system_xml.load<OpenMM::System>();
  const auto integrator = integrator_xml.load<OpenMM::Integrator>();
  check_atoms(system_xml, *system, given);
  check_integrator(integrator_xml, *system, run.notes);
  check_energy_groups(job, system_xml, *system);
  if (job.system) pin_pme(*system, given.state);
  write_model(job, job.system.has_value(), system_xml, *system, file_name::kSystem, "System");
  write_model(job, job.integrator.has_value(), integrator_xml, *integrator, file_name::kIntegrator,
              "Integrator");

  OpenMM::Context context(*system, *integrator, *find_device("cpu").platform);
  load_start(job, given, {.system = system_xml.name(), .integrator = integrator_xml.name()},
             context, run.notes);
  const State start = capture_state(context);
  write_output(job, file_name::kState, encode_state(start));
  facts.state_bytes = encoded_size_bound(start);

  const auto [atoms, pdb] = choose_frame_contents(job, context, run.notes);
  facts.frame_atoms = std::ssize(atoms);
  if (facts.frame_atoms != start.atoms())
    write_output(job, file_name::kFrameAtoms, compress(encode(atoms)));
  write_output(job, ImportJob::kTopology, pdb);

  const int groups = integrator->getIntegrationForceGroups();
  choose_velocities(job, given, *system, thermostats_of(integrator_xml, context), run);
  describe_model(job, system_xml, integrator_xml, context, groups, facts);
  const State end = try_steps(given.name, facts, groups, context);
  learn_from_trial(context, end, facts);
  if (integrator_xml.type().starts_with("Variable") || integrator->getStepSize() != facts.step_size)
    facts.step_size.reset();
  run.state_bytes = std::ssize(encode_state(end));
  run.frame_bytes = std::ssize(
      encode_frame(context.getState(OpenMM::State::Positions), atoms, Wrapping(context)));
  return run;
}

}  // namespace

Imported import_run(const ImportJob& job) {
  find_device("cpu");  // For the plugins that some forces need.
  const XmlInput system = model_xml(job, job.system, file_name::kSystem, "System");
  const XmlInput integrator = model_xml(job, job.integrator, file_name::kIntegrator, "Integrator");
  const GivenState given = read_given_state(job);
  try {
    return import_model(job, system, integrator, given);
  } catch (const OpenMM::OpenMMException& error) {
    throw BadInput("OpenMM cannot set up {} with {} and {}: {}", system.name(), integrator.name(),
                   given.name, error.what());
  }
}

}  // namespace foldpost::core
