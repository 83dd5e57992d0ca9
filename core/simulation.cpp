#include "core/simulation.hpp"

#include <openmm/serialization/XmlSerializer.h>

#include <cmath>
#include <sstream>

#include "common/base/compress.hpp"
#include "common/crypto/random.hpp"
#include "core/openmm_state.hpp"

namespace foldpost::core {
namespace {

// OpenMM has no common setter for seeds, but its serializer gives every one this attribute. They
// all get the same value, because the GPU platforms refuse two.
void reseed(std::string& xml, int seed) {
  constexpr std::string_view kAttribute = " randomSeed=\"";
  for (auto at = xml.find(kAttribute); at != std::string::npos; at = xml.find(kAttribute, at)) {
    at += kAttribute.size();
    xml.replace(at, xml.find('"', at) - at, std::to_string(seed));
  }
}

template <class T>
std::unique_ptr<T> load(const fs::path& path, int seed) {
  std::string xml = decompress(os::read_file(path, kMaxInputBytes), kMaxInputBytes);
  reseed(xml, seed);
  std::istringstream stream(std::move(xml));
  return std::unique_ptr<T>(OpenMM::XmlSerializer::deserialize<T>(stream));
}

OpenMM::State starting_forces(const NamedFiles& inputs, const std::string& device) {
  Simulation simulation(inputs, find_device(device), "mixed", fresh_seed());
  simulation.context().setState(to_openmm(read_state(inputs.at(file_name::kState))));
  return simulation.context().getState(OpenMM::State::Forces | OpenMM::State::Energy);
}

}  // namespace

int fresh_seed() {
  Random random = fresh_random();
  return std::uniform_int_distribution<int>(1)(random);
}

Simulation::Simulation(const NamedFiles& inputs, const Device& device, const std::string& precision,
                       int seed)
    : system_(load<OpenMM::System>(inputs.at(file_name::kSystem), seed)),
      integrator_(load<OpenMM::Integrator>(inputs.at(file_name::kIntegrator), seed)),
      context_(*system_, *integrator_, *device.platform, device.properties(precision)) {}

Comparison compare_devices(const CompareJob& job) {
  const OpenMM::State tested = starting_forces(job.inputs, job.device);
  const OpenMM::State baseline = starting_forces(job.inputs, job.baseline);
  const std::size_t atoms = tested.getForces().size();
  double squares = 0;
  for (std::size_t atom = 0; atom < atoms; ++atom) {
    const OpenMM::Vec3 difference = tested.getForces()[atom] - baseline.getForces()[atom];
    squares += difference.dot(difference);
  }
  if (!std::isfinite(squares + tested.getPotentialEnergy())) {
    throw Error("{} or {} gives forces or an energy that are not finite", job.device, job.baseline);
  }
  return {.force_rmse = std::sqrt(squares / static_cast<double>(3 * atoms)),
          .energy = tested.getPotentialEnergy(),
          .baseline_energy = baseline.getPotentialEnergy()};
}

}  // namespace foldpost::core
