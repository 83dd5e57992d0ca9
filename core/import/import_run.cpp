#include "core/import/import_run.hpp"

#include <fmt/ranges.h>
#include <openmm/NonbondedForce.h>
#include <openmm/internal/NonbondedForceImpl.h>
#include <ranges>

#include <cmath>

#include "common/base/compress.hpp"
#include "common/os/disk.hpp"
#include "common/science/sanity.hpp"
#include "core/engine/mechanics.hpp"
#include "core/engine/openmm_state.hpp"
#include "core/engine/simulation.hpp"
#include "core/import/topology.hpp"
#include "core/import/xml_input.hpp"

namespace foldpost::core {
namespace {

using OpenMM::NonbondedForce;

constexpr int kTrialSteps = 10;
/// Every host downloads the system, so it is worth packing hard.
constexpr int kXmlCompression = 15;

bool has(const OpenMM::State& state, OpenMM::State::DataType part) {
  return (state.getDataTypes() & part) != 0;
}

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
void pin_pme(OpenMM::System& system, const OpenMM::State& state) {
  std::array<OpenMM::Vec3, 3> box;
  state.getPeriodicBoxVectors(box[0], box[1], box[2]);
  system.setDefaultPeriodicBoxVectors(box[0], box[1], box[2]);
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

void check_atoms(const ImportJob& job, const OpenMM::System& system, const OpenMM::State& state) {
  require_between(fmt::format("the number of atoms in {}", job.system), system.getNumParticles(), 1,
                  static_cast<int>(kMaxAtoms));
  if (!has(state, OpenMM::State::Positions)) {
    throw BadInput("{} has no positions: get the state with positions=True", job.state);
  }
  if (std::ssize(state.getPositions()) != system.getNumParticles()) {
    throw BadInput("{} has {} atoms but {} has {}: serialize both from the same simulation",
                   job.state, with_commas(std::ssize(state.getPositions())), job.system,
                   with_commas(system.getNumParticles()));
  }
}

// A state's parameters silently override the system's, so one state copied across lambda windows
// would make them all the same.
void load_start(const ImportJob& job, const OpenMM::State& state, OpenMM::Context& context) {
  const auto defaults = context.getParameters();
  context.setState(state);
  for (const auto& [name, value] : job.parameter_values) {
    if (!defaults.contains(name)) {
      throw BadInput(
          "project.toml sets the parameter {}, but {} has no such; it has: {}", printable(name, 80),
          job.system,
          defaults.empty() ? "none" : fmt::to_string(fmt::join(std::views::keys(defaults), ", ")));
    }
    context.setParameter(name, value);
  }
  for (const auto& [name, value] : defaults) {
    if (job.parameter_values.contains(name)) continue;
    if (job.parameters == ParameterSource::system) context.setParameter(name, value);
    if (!job.parameters && context.getParameter(name) != value) {
      throw BadInput(
          "{} sets {} to {} but {} sets it to {}: say which wins, with --parameters state "
          "or --parameters system",
          job.state, name, context.getParameter(name), job.system, value);
    }
  }
  context.computeVirtualSites();
  context.setTime(0);
  context.setStepCount(0);
}

/// The usual limit, raised for a system that is hotter or lighter than hydrogen at 300 K.
double velocity_limit(double temperature, double lightest_mass) {
  return kUsualMaxVelocity * std::max(1.0, std::sqrt(temperature / 300 * 1.008 / lightest_mass));
}

State try_steps(const ImportJob& job, const RunFacts& facts, OpenMM::Context& context) {
  try {
    if (!std::isfinite(facts.start_energy)) throw BadInput("its energy is not finite");
    context.setVelocitiesToTemperature(facts.temperature, fresh_seed());
    context.getIntegrator().step(kTrialSteps);
    State end = capture_state(context);
    check_state(end, kTrialSteps,
                {.atoms = facts.atoms,
                 .moving_atoms = facts.moving_atoms,
                 .max_velocity = facts.max_velocity});
    return end;
  } catch (const std::exception& failure) {
    throw BadInput(
        "a trial of {} steps from {} failed ({}): minimize the structure, shorten the "
        "step or, if such speeds are meant, raise --max-velocity",
        kTrialSteps, job.state, failure.what());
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
std::string packed_xml(const T& object, const char* root) {
  std::ostringstream xml;
  OpenMM::XmlSerializer::serialize(&object, root, xml);
  return compress(xml.view(), kXmlCompression);
}

RunFacts import_checked(const ImportJob& job) {
  const Device cpu = find_device("cpu");
  const XmlInput system_xml(job.system, "System");
  const XmlInput integrator_xml(job.integrator, "Integrator");
  const auto system = system_xml.load<OpenMM::System>();
  const auto integrator = integrator_xml.load<OpenMM::Integrator>();
  const auto given = XmlInput(job.state, "State").load<OpenMM::State>();
  check_atoms(job, *system, *given);
  const auto masses =
      atoms_with_mass(*system) |
      std::views::transform([&](int atom) { return system->getParticleMass(atom); }) |
      std::ranges::to<std::vector>();
  if (masses.empty()) throw BadInput("no particle in {} has mass, so nothing can move", job.system);
  pin_pme(*system, *given);
  write_output(job, file_name::kSystem, packed_xml(*system, "System"));
  write_output(job, file_name::kIntegrator, packed_xml(*integrator, "Integrator"));

  OpenMM::Context context(*system, *integrator, *cpu.platform);
  load_start(job, *given, context);
  const State start = capture_state(context);
  write_output(job, file_name::kState, encode_state(start));

  const auto atoms = select_atoms(job.frame_atoms, context);
  if (std::ssize(atoms) != start.atoms()) {
    write_output(job, file_name::kFrameAtoms, compress(encode(atoms)));
  }
  write_output(job, ImportJob::kTopology,
               job.topology ? cut_topology(*job.topology, atoms, system->getNumParticles())
                            : guess_topology(context, atoms));

  const double temperature = job.temperature.or_else([&] { return integrator_xml.temperature(); })
                                 .or_else([&] { return system_xml.temperature(); })
                                 .value_or(temperature_of(*system, start));
  if (!std::isfinite(temperature) || temperature <= 0) {
    throw BadInput(
        "clones need a temperature, but no built-in thermostat gives one and {} has no velocities: "
        "give --temperature",
        job.state);
  }
  RunFacts facts{
      .atoms = start.atoms(),
      .moving_atoms = std::ssize(masses),
      .frame_atoms = std::ssize(atoms),
      .temperature = temperature,
      .max_velocity =
          job.max_velocity.value_or(velocity_limit(temperature, std::ranges::min(masses))),
      .step_size = integrator->getStepSize(),
      .start_energy = context.getState(OpenMM::State::Energy).getPotentialEnergy(),
      .state_bytes = encoded_size_bound(start),
      .custom_integrator = integrator_xml.type().starts_with("Custom") ||
                           integrator_xml.type().starts_with("Compound"),
      .globals = std::views::keys(globals_of(*integrator)) | std::ranges::to<std::vector>(),
      .parameters = start.parameters};
  std::vector<std::optional<double>> thermostats{integrator_xml.temperature(),
                                                 system_xml.temperature()};
  for (const auto& [name, value] : start.parameters) {
    if (name.ends_with("Temperature")) thermostats.emplace_back(value);
  }
  for (const auto& kelvin : thermostats) {
    if (kelvin && *kelvin != temperature) facts.other_temperatures.push_back(*kelvin);
  }
  learn_from_trial(context, try_steps(job, facts, context), facts);
  if (integrator_xml.type().starts_with("Variable") ||
      integrator->getStepSize() != facts.step_size) {
    facts.step_size.reset();
  }
  return facts;
}

}  // namespace

RunFacts import_run(const ImportJob& job) {
  try {
    return import_checked(job);
  } catch (const OpenMM::OpenMMException& error) {
    throw BadInput("OpenMM cannot set up {} with {} and {}: {}", job.system,
                   job.integrator.filename(), job.state.filename(), error.what());
  }
}

}  // namespace foldpost::core
