#include "core/self_test.hpp"

#include <openmm/HarmonicAngleForce.h>
#include <openmm/LangevinMiddleIntegrator.h>
#include <openmm/NonbondedForce.h>

#include <cmath>

#include "common/science/sanity.hpp"
#include "core/forces.hpp"
#include "core/openmm_state.hpp"

namespace foldpost::core {
namespace {

using OpenMM::Vec3;

// TIP3P water on a lattice, in nm, radians and kJ/mol: enough for PME, bonded forces, constraints
// and a thermostat, with no file to read.
constexpr int kSide = 5;
constexpr double kSpacing = 0.32;
constexpr double kCutoff = 0.7;
constexpr double kBond = 0.09572;
constexpr double kAngle = 1.8242;
constexpr double kKelvin = 300;
constexpr int kGpuSteps = 200;
constexpr int kCpuSteps = 5;

class Water {
 public:
  Water() {
    const double edge = kSide * kSpacing;
    system.setDefaultPeriodicBoxVectors({edge, 0, 0}, {0, edge, 0}, {0, 0, edge});
    system.addForce(pairs_);
    system.addForce(angles_);
    pairs_->setNonbondedMethod(OpenMM::NonbondedForce::PME);
    pairs_->setCutoffDistance(kCutoff);
    // A grid that every platform takes as it is.
    pairs_->setPMEParameters(3.75, 20, 20, 20);
    for (int x = 0; x < kSide; ++x) {
      for (int y = 0; y < kSide; ++y) {
        for (int z = 0; z < kSide; ++z) add_molecule(Vec3(x, y, z) * kSpacing);
      }
    }
  }

  OpenMM::System system;
  std::vector<Vec3> positions;

 private:
  void add_molecule(const Vec3& place) {
    const int oxygen = system.addParticle(15.999);
    pairs_->addParticle(-0.834, 0.31506, 0.6364);
    positions.push_back(place);
    // Each is turned its own way.
    for (const double turn : {oxygen * 1.0, oxygen + kAngle}) {
      const int hydrogen = system.addParticle(1.008);
      pairs_->addParticle(0.417, 1, 0);
      pairs_->addException(oxygen, hydrogen, 0, 1, 0);
      system.addConstraint(oxygen, hydrogen, kBond);
      positions.push_back(place + Vec3(std::cos(turn), std::sin(turn), 0) * kBond);
    }
    pairs_->addException(oxygen + 1, oxygen + 2, 0, 1, 0);
    angles_->addAngle(oxygen + 1, oxygen, oxygen + 2, kAngle, 836.8);
  }

  /// The system owns both.
  OpenMM::NonbondedForce* pairs_ = new OpenMM::NonbondedForce;
  OpenMM::HarmonicAngleForce* angles_ = new OpenMM::HarmonicAngleForce;
};

}  // namespace

Comparison run_self_test(const SelfTestJob& job) {
  const Device device = find_device(job.device);
  const Water water;
  OpenMM::LangevinMiddleIntegrator integrator(kKelvin, 20, 0.001);
  OpenMM::Context context(water.system, integrator, *device.platform,
                          device.properties(device.usual_precision()));
  Witness witness(water.system, find_device(job.device == "cpu" ? "reference" : "cpu"));
  context.setPositions(water.positions);
  context.setVelocitiesToTemperature(kKelvin);
  const int steps = device.is_gpu() ? kGpuSteps : kCpuSteps;
  witness.confirm(context.getState(kEvidence));
  integrator.step(steps);
  const int atoms = water.system.getNumParticles();
  check_state(capture_state(context), steps,
              {.atoms = atoms, .moving_atoms = atoms, .max_velocity = kUsualMaxVelocity});
  return witness.confirm(context.getState(kEvidence));
}

}  // namespace foldpost::core
