#include "core/devices/self_test.hpp"

#include <openmm/HarmonicAngleForce.h>
#include <openmm/LangevinMiddleIntegrator.h>
#include <openmm/NonbondedForce.h>

#include <cmath>

#include "common/program/command_line.hpp"
#include "common/science/sanity.hpp"
#include "core/engine/forces.hpp"
#include "core/engine/openmm_state.hpp"
#include "core/engine/simulation.hpp"

namespace foldpost::core {
namespace {

using OpenMM::Vec3;

// TIP3P water on a lattice, in nm, radians and kJ/mol: enough for PME, bonded forces, constraints
// and a thermostat, with no file to read.
constexpr double kSpacing = 0.32;
constexpr double kCutoff = 0.7;
constexpr double kBond = 0.09572;
constexpr double kAngle = 1.8242;
constexpr double kKelvin = 300;
constexpr int kSeed = 1;
constexpr int kRepeatedSteps = 5;

struct TestSize {
  /// Molecules along the box's edge.
  int side;
  /// One that every platform takes as it is.
  int pme_grid;
  int steps;
};
/// A GPU builds neighbour lists only for over 3,000 atoms, and sorts its atoms every 250 steps.
constexpr TestSize kGpuTest{.side = 11, .pme_grid = 40, .steps = 300};
constexpr TestSize kCpuTest{.side = 5, .pme_grid = 20, .steps = 5};
/// A slow device takes fewer steps.
constexpr Duration kLongestStepping = 1s;

class Water {
 public:
  explicit Water(const TestSize& size) {
    const double edge = size.side * kSpacing;
    system->setDefaultPeriodicBoxVectors({edge, 0, 0}, {0, edge, 0}, {0, 0, edge});
    system->addForce(pairs_);
    system->addForce(angles_);
    pairs_->setNonbondedMethod(OpenMM::NonbondedForce::PME);
    pairs_->setCutoffDistance(kCutoff);
    pairs_->setPMEParameters(3.75, size.pme_grid, size.pme_grid, size.pme_grid);
    for (int x = 0; x < size.side; ++x) {
      for (int y = 0; y < size.side; ++y) {
        for (int z = 0; z < size.side; ++z) add_molecule(Vec3(x, y, z) * kSpacing);
      }
    }
  }

  std::shared_ptr<OpenMM::System> system = std::make_shared<OpenMM::System>();
  std::vector<Vec3> positions;

 private:
  void add_molecule(const Vec3& place) {
    const int oxygen = system->addParticle(15.999);
    pairs_->addParticle(-0.834, 0.31506, 0.6364);
    positions.push_back(place);
    // Each is turned its own way.
    for (const double turn : {oxygen * 1.0, oxygen + kAngle}) {
      const int hydrogen = system->addParticle(1.008);
      pairs_->addParticle(0.417, 1, 0);
      pairs_->addException(oxygen, hydrogen, 0, 1, 0);
      system->addConstraint(oxygen, hydrogen, kBond);
      positions.push_back(place + Vec3(std::cos(turn), std::sin(turn), 0) * kBond);
    }
    pairs_->addException(oxygen + 1, oxygen + 2, 0, 1, 0);
    angles_->addAngle(oxygen + 1, oxygen, oxygen + 2, kAngle, 836.8);
  }

  /// The system owns both.
  OpenMM::NonbondedForce* pairs_ = new OpenMM::NonbondedForce;
  OpenMM::HarmonicAngleForce* angles_ = new OpenMM::HarmonicAngleForce;
};

/// At the start of the test's steps.
Simulation start_water(const Water& water, const Device& device) {
  auto integrator = std::make_unique<OpenMM::LangevinMiddleIntegrator>(kKelvin, 20, 0.001);
  integrator->setRandomNumberSeed(kSeed);
  Simulation simulation({.system = water.system, .integrator = std::move(integrator)}, device,
                        device.properties(device.usual_precision(), GpuSettings{.repeats = true}));
  simulation.context().setPositions(water.positions);
  simulation.context().setVelocitiesToTemperature(kKelvin, kSeed + 1);
  return simulation;
}

std::string first_steps_of(Simulation& simulation) {
  simulation.step(kRepeatedSteps);
  return encode_state(capture_state(simulation.context()));
}

/// The water does not use all that a project may, and C libraries round these differently.
std::string samples_of_arithmetic() {
  constexpr int kSamples = 20'000;
  std::vector<double> values;
  for (int sample = 1; sample <= kSamples; ++sample) {
    const double x = 5.0 * sample / kSamples;
    values.insert(values.end(), {std::exp(-x), std::log(x), std::pow(x, 1.0 / 3), std::sin(x),
                                 std::cos(x), std::erfc(x), std::acos(x / 5), std::atan2(x, 2.0)});
  }
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(double)};
}

/// `first` is where a run of the water was after its first steps.
std::optional<Hash> kind_of(const Device& device, const Water& water, const std::string& first) {
  // Threads share the work out as they come, so a short run may repeat by luck.
  if (device.has_property("Threads") && device.platform->getPropertyDefaultValue("Threads") != "1")
    return std::nullopt;
  Simulation again = start_water(water, device);
  if (first_steps_of(again) != first) return std::nullopt;
  return sha256(fmt::format("{} {} {} ", foldpost_version(), device.engine(""), device.info.name) +
                first + samples_of_arithmetic());
}

}  // namespace

SelfTested run_self_test(const SelfTestJob& job) {
  const Device device = find_device(job.device);
  const TestSize& size = device.is_gpu() ? kGpuTest : kCpuTest;
  const Water water(size);
  ForceEvaluator evaluator(*water.system, find_device(job.device == "cpu" ? "reference" : "cpu"));
  Simulation simulation = start_water(water, device);
  const OpenMM::Context& context = simulation.context();
  evaluator.confirm(context.getState(kEvidence));
  // These compile the kernels.
  const std::string first = first_steps_of(simulation);
  const auto end = std::chrono::steady_clock::now() + kLongestStepping;
  int steps = kRepeatedSteps;
  for (; steps < size.steps && std::chrono::steady_clock::now() < end; ++steps) simulation.step(1);
  const int atoms = water.system->getNumParticles();
  check_state(capture_state(context), steps,
              {.atoms = atoms, .moving_atoms = atoms, .max_velocity = kUsualMaxVelocity});
  return {.force_rmse = evaluator.confirm(context.getState(kEvidence)).force_rmse,
          .kind = kind_of(device, water, first)};
}

}  // namespace foldpost::core
