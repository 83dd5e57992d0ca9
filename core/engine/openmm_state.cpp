#include "core/engine/openmm_state.hpp"

#include <openmm/serialization/SerializationProxy.h>
#include <openmm/serialization/XmlSerializer.h>
#include <sstream>

#include "common/base/compress.hpp"
#include "common/os/disk.hpp"
#include "common/protocol/project.hpp"

namespace foldpost::core {
namespace {

using OpenMM::SerializationNode;
using OpenMM::Vec3;

Tree to_tree(const SerializationNode& node) {
  Tree tree{.name = node.getName(), .properties = node.getProperties()};
  for (const auto& child : node.getChildren()) tree.children.push_back(to_tree(child));
  return tree;
}

void fill_node(SerializationNode& node, const Tree& tree) {
  node.setName(tree.name);
  for (const auto& [name, value] : tree.properties) node.setStringProperty(name, value);
  for (const Tree& child : tree.children) fill_node(node.createChildNode(child.name), child);
}

std::string unpacked_variables(const State& state) {
  return state.integrator.empty() ? "" : decompress(state.integrator, kMaxInputBytes);
}

std::vector<Vec3> to_vectors(std::span<const double> numbers) {
  std::vector<Vec3> vectors;
  vectors.reserve(numbers.size() / 3);
  for (std::size_t at = 0; at < numbers.size(); at += 3) {
    vectors.emplace_back(numbers[at], numbers[at + 1], numbers[at + 2]);
  }
  return vectors;
}

}  // namespace

std::vector<double> flatten(std::span<const Vec3> vectors) {
  std::vector<double> numbers;
  numbers.reserve(3 * vectors.size());
  for (const Vec3& each : vectors) numbers.insert(numbers.end(), {each[0], each[1], each[2]});
  return numbers;
}

// State keeps these private, but its serializer shows them.
std::string integrator_variables(const OpenMM::State& state) {
  SerializationNode root;
  OpenMM::SerializationProxy::getProxy(typeid(state)).serialize(&state, root);
  const SerializationNode& node = root.getChildNode("IntegratorParameters");
  if (node.getChildren().empty() && node.getProperties().empty()) return {};
  return compress(encode(to_tree(node)));
}

Tree variables_of(const State& state) {
  return state.integrator.empty() ? Tree() : decode<Tree>(unpacked_variables(state));
}

State capture_state(const OpenMM::Context& context) {
  return from_openmm(context.getState(OpenMM::State::Positions | OpenMM::State::Velocities |
                                      OpenMM::State::Parameters),
                     context.getState(OpenMM::State::IntegratorParameters));
}

State from_openmm(const OpenMM::State& source, const OpenMM::State& integrator) {
  State state{.step = source.getStepCount(),
              .time = source.getTime(),
              .positions = flatten(source.getPositions()),
              .velocities = flatten(source.getVelocities()),
              .parameters = source.getParameters(),
              .integrator = integrator_variables(integrator)};
  std::vector<Vec3> box(3);
  source.getPeriodicBoxVectors(box[0], box[1], box[2]);
  std::ranges::copy(flatten(box), state.box.begin());
  return state;
}

OpenMM::State to_openmm(const State& state) {
  OpenMM::State::StateBuilder builder(state.time, state.step);
  const auto box = to_vectors(state.box);
  builder.setPeriodicBoxVectors(box[0], box[1], box[2]);
  builder.setPositions(to_vectors(state.positions));
  builder.setVelocities(to_vectors(state.velocities));
  builder.setParameters(state.parameters);
  if (!state.integrator.empty()) {
    fill_node(builder.updateIntegratorParameters(), variables_of(state));
  }
  return builder.getState();
}

std::int64_t encoded_size_bound(const State& state) {
  // Six doubles an atom, and zstd's overhead when they do not pack at all.
  constexpr std::int64_t kBytesPerAtom = 49;
  std::int64_t bound =
      (64 * kKiB) + (kBytesPerAtom * state.atoms()) + std::ssize(unpacked_variables(state));
  for (const auto& [name, value] : state.parameters) bound += std::ssize(name) + 16;
  return bound;
}

State read_state(const std::string& path) {
  return decode_state(os::read_file(path, kMaxInputBytes), kMaxAtoms);
}

Done export_state(const ExportJob& job) {
  const OpenMM::State state = to_openmm(read_state(job.state));
  std::ostringstream xml;
  OpenMM::XmlSerializer::serialize(&state, "State", xml);
  os::real_disk().replace(job.xml, xml.view());
  return {};
}

}  // namespace foldpost::core
