#include "core/simulation.hpp"

#include <openmm/CustomIntegrator.h>
#include <openmm/serialization/XmlSerializer.h>
#include <ranges>

#include <sstream>

#include "common/base/compress.hpp"
#include "common/crypto/random.hpp"
#include "core/forces.hpp"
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

}  // namespace

int fresh_seed() {
  Random random = fresh_random();
  return std::uniform_int_distribution<int>(1)(random);
}

std::unique_ptr<OpenMM::System> load_system(const fs::path& path) {
  return load<OpenMM::System>(path, fresh_seed());
}

std::vector<int> read_frame_atoms(const NamedFiles& inputs, int atoms) {
  if (const auto list = inputs.find(file_name::kFrameAtoms); list != inputs.end()) {
    return decode<std::vector<int>>(
        decompress(os::read_file(list->second, kMaxInputBytes), kMaxInputBytes));
  }
  return std::views::iota(0, atoms) | std::ranges::to<std::vector>();
}

std::vector<std::pair<std::string, double>> globals_of(const OpenMM::Integrator& integrator) {
  std::vector<std::pair<std::string, double>> globals;
  const auto* custom = dynamic_cast<const OpenMM::CustomIntegrator*>(&integrator);
  for (int index = 0; custom != nullptr && index < custom->getNumGlobalVariables(); ++index) {
    globals.emplace_back(custom->getGlobalVariableName(index), custom->getGlobalVariable(index));
  }
  return globals;
}

Simulation::Simulation(const NamedFiles& inputs, const Device& device, const std::string& precision,
                       int seed)
    : system_(load<OpenMM::System>(inputs.at(file_name::kSystem), seed)),
      integrator_(load<OpenMM::Integrator>(inputs.at(file_name::kIntegrator), seed)),
      context_(*system_, *integrator_, *device.platform, device.properties(precision)) {}

void Simulation::start(const Unit& unit, const NamedFiles& inputs) {
  context_.setState(to_openmm(read_state(inputs.at(file_name::kState))));
  if (const auto kelvin = unit.draw_velocities_at) {
    // Not the integrator's seed, or its first noise would repeat these velocities.
    context_.setVelocitiesToTemperature(*kelvin, fresh_seed());
  }
}

void Simulation::wait_for_device() {
  context_.getState(OpenMM::State::Velocities);
}

Comparison compare_devices(const CompareJob& job) {
  Simulation tested(job.inputs, find_device(job.device), "mixed", fresh_seed());
  tested.start({}, job.inputs);
  return Witness(tested.system(), find_device(job.baseline))
      .compare(tested.context().getState(kEvidence));
}

double time_bare_loop(const BareLoopJob& job) {
  Simulation simulation(job.inputs, find_device(job.device), job.unit.precision, fresh_seed());
  simulation.start(job.unit, job.inputs);
  // As a unit does before its first step. A GPU compiles its kernels for it.
  const double start_ps = simulation.context().getState(kEvidence).getTime();
  const auto began = std::chrono::steady_clock::now();
  simulation.step(job.unit.steps);
  simulation.wait_for_device();
  const std::chrono::duration<double, std::chrono::days::period> days =
      std::chrono::steady_clock::now() - began;
  return (simulation.context().getTime() - start_ps) / 1000 / days.count();
}

}  // namespace foldpost::core
