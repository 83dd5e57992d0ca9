#include "core/import/starting_state.hpp"

#include <fmt/ranges.h>
#include <openmm/LocalEnergyMinimizer.h>

#include <ranges>

#include "core/engine/frames.hpp"
#include "core/engine/openmm_state.hpp"
#include "core/import/xml_input.hpp"

namespace foldpost::core {
namespace {

using Parameters = std::map<std::string, double>;

bool has(const OpenMM::State& state, OpenMM::State::DataType part) {
  return (state.getDataTypes() & part) != 0;
}

bool have_same_names(const Tree& one, const Tree& other) {
  return one.name == other.name &&
         std::ranges::equal(std::views::keys(one.properties), std::views::keys(other.properties)) &&
         std::ranges::equal(one.children, other.children, have_same_names);
}

/// Such as "kT to 0.998, where it has 1.66". The two have the same names.
std::optional<std::string> find_difference(const Tree& given, const Tree& own) {
  const auto differ = [](const std::string& one, const std::string& other) {
    // A GPU may have held it as a float.
    const double value = std::strtod(other.c_str(), nullptr);
    return std::abs(std::strtod(one.c_str(), nullptr) - value) > 1e-6 * std::abs(value);
  };
  for (const auto& [name, value] : given.properties) {
    if (differ(value, own.properties.at(name))) {
      return fmt::format("{} to {:.6g}, which is {:.6g}", printable(name, 80),
                         std::strtod(value.c_str(), nullptr),
                         std::strtod(own.properties.at(name).c_str(), nullptr));
    }
  }
  for (const auto& [child, own_child] : std::views::zip(given.children, own.children)) {
    // A quantum thermal bath learns it, and no integrator.xml has one of its own.
    if (child.name == "Friction") continue;
    auto found = find_difference(child, own_child);
    if (found && given.name == "PerDofVariables")
      return fmt::format("{} to other values than it has", printable(child.name, 80));
    if (found) return found;
  }
  return std::nullopt;
}

std::optional<VariableSource> variable_source(const ImportJob& job) {
  if (job.variables) return job.variables;
  if (!job.integrator) return VariableSource::integrator;
  return job.parameters.transform([](ParameterSource source) {
    return source == ParameterSource::state ? VariableSource::state : VariableSource::integrator;
  });
}

std::string choose_variables(const ImportJob& job, const GivenState& given, const State& own,
                             const ModelNames& model, std::vector<std::string>& notes) {
  const Tree variables = variables_of(given.state);
  if (variables.children.empty()) return own.integrator;
  if (!have_same_names(variables, variables_of(own))) {
    notes.emplace_back(
        "The state was saved under another integrator, whose variables are left out.");
    return own.integrator;
  }
  const auto difference = find_difference(variables, variables_of(own));
  const auto source = variable_source(job);
  if (!difference || source == VariableSource::state) return given.state.integrator;
  if (!source) {
    throw BadInput(
        "{} sets the integrator's {} in {}: say which wins, with --variables state or --variables "
        "integrator",
        given.name, *difference, model.integrator);
  }
  if (!job.variables) {
    notes.emplace_back(
        "The integrator's variables start afresh. With --variables state they go on from the "
        "state's.");
  }
  return own.integrator;
}

/// A frame does not say what they were.
void require_steady_parameters(const ImportJob& job, const GivenState& given,
                               const Parameters& own) {
  for (const auto& [name, value] : given.state.parameters) {
    if (job.parameter_values.contains(name) || !own.contains(name) || own.at(name) == value)
      continue;
    throw BadInput(
        "the parameter {0} changes as the run goes, and {1} does not hold it: give --set {0}=VALUE",
        name, given.name);
  }
}

void require_known_parameters(const ImportJob& job, const Parameters& own,
                              const ModelNames& model) {
  for (const std::string& name : std::views::keys(job.parameter_values)) {
    if (own.contains(name)) continue;
    throw BadInput("project.toml or --set sets the parameter {}, but {} has no such; it has: {}",
                   printable(name, 80), model.system,
                   own.empty() ? "none" : fmt::to_string(fmt::join(std::views::keys(own), ", ")));
  }
}

Parameters choose_parameters(const ImportJob& job, const GivenState& given, Parameters chosen,
                             const ModelNames& model, std::vector<std::string>& notes) {
  require_known_parameters(job, chosen, model);
  if (!job.system && job.like) {
    for (const auto& [name, value] : job.like->facts.parameters) chosen[name] = value;
  }
  if (job.frame && !job.parameters) require_steady_parameters(job, given, chosen);
  const auto source = job.branch ? job.parameters.value_or(ParameterSource::state) : job.parameters;
  std::vector<std::string> left_out;
  for (const auto& [name, value] : given.state.parameters) {
    if (!chosen.contains(name)) {
      left_out.push_back(printable(name, 80));
    } else if (source == ParameterSource::state) {
      chosen[name] = value;
    } else if (!source && !job.parameter_values.contains(name) && chosen[name] != value) {
      throw BadInput(
          "{} sets {} to {} but {} sets it to {}: say which wins, with --parameters state "
          "or --parameters system",
          given.name, name, value, model.system, chosen[name]);
    }
  }
  if (!left_out.empty()) {
    notes.push_back(
        fmt::format("These parameters of the state are left out, as the system has no such: {}.",
                    fmt::join(left_out, ", ")));
  }
  for (const auto& [name, value] : job.parameter_values) chosen[name] = value;
  return chosen;
}

/// Undoes the frame's wrapping, which would tear a molecule from a restraint that is not periodic.
void move_to_frame(const FrameStart& frame, const State& end, OpenMM::Context& context) {
  const auto header = read_frame_headers(frame.frames, kMaxFramesInUnit + 1).at(frame.place);
  std::vector<OpenMM::Vec3> positions;
  for_each_frame(frame.frames, {header}, [&](const auto& found) { positions = found; });
  if (context.getSystem().usesPeriodicBoundaryConditions()) {
    Box box = read_frame_box(frame.frames, header);
    // Unless a barostat has changed it, the state has the box to more digits.
    const Box exact = box_of(context.getState(0));
    const auto is_same = [](const auto& one, const auto& other) {
      return length_of(one - other) < 1e-5;
    };
    if (std::ranges::equal(box, exact, is_same)) box = exact;
    context.setPeriodicBoxVectors(box[0], box[1], box[2]);
    for (const auto& molecule : context.getMolecules()) {
      const int first = molecule.front();
      const auto shift = nearest_shift(box, positions[first] - vector_of(end.positions, first));
      for (const int atom : molecule) positions[atom] -= shift;
    }
  }
  context.setPositions(positions);
  context.applyConstraints(context.getIntegrator().getConstraintTolerance());
}

}  // namespace

GivenState read_given_state(const ImportJob& job) {
  if (job.branch) {
    GivenState given{.name = *job.branch, .state = read_state(job.state)};
    if (job.frame) given.state.velocities.clear();
    return given;
  }
  const XmlInput xml(job.state, "State");
  const auto source = xml.load<OpenMM::State>();
  if (!has(*source, OpenMM::State::Positions))
    throw BadInput("{} has no positions: get the state with positions=True", xml.name());
  GivenState given{.name = xml.name(), .state = {.positions = flatten(source->getPositions())}};
  const Box box = box_of(*source);
  std::ranges::copy(flatten(box), given.state.box.begin());
  if (has(*source, OpenMM::State::Velocities))
    given.state.velocities = flatten(source->getVelocities());
  if (has(*source, OpenMM::State::Parameters)) given.state.parameters = source->getParameters();
  if (has(*source, OpenMM::State::IntegratorParameters))
    given.state.integrator = integrator_variables(*source);
  return given;
}

void load_start(const ImportJob& job, const GivenState& given, const ModelNames& model,
                OpenMM::Context& context, std::vector<std::string>& notes) {
  const State own{.integrator =
                      integrator_variables(context.getState(OpenMM::State::IntegratorParameters))};
  State start{.box = given.state.box,
              .positions = given.state.positions,
              .velocities = given.state.velocities,
              .parameters = choose_parameters(job, given, context.getParameters(), model, notes),
              .integrator = choose_variables(job, given, own, model, notes)};
  start.velocities.resize(start.positions.size());
  context.setState(to_openmm(start));
  if (job.frame) move_to_frame(*job.frame, start, context);
  context.computeVirtualSites();
  if (job.minimize.value_or(false)) OpenMM::LocalEnergyMinimizer::minimize(context);
}

}  // namespace foldpost::core
