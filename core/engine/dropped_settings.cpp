#include "core/engine/dropped_settings.hpp"

#include <fmt/format.h>
#include <openmm/AmoebaVdwForce.h>
#include <openmm/CompoundIntegrator.h>
#include <openmm/DrudeLangevinIntegrator.h>

#include <optional>

#include "common/base/text.hpp"

namespace foldpost::core {
namespace {

/// The import has seen that all such objects in a file have one value.
std::optional<double> value_in(std::string_view xml, const DroppedSetting& setting) {
  const std::string start = fmt::format(" {}=\"", setting.attribute);
  const auto at = xml.find(start);
  if (at == std::string_view::npos) return std::nullopt;
  xml.remove_prefix(at + start.size());
  return parse_number(setting.attribute, xml.substr(0, xml.find('"')));
}

}  // namespace

void restore_dropped_settings(OpenMM::System& system, std::string_view xml) {
  for (int index = 0; index < system.getNumForces(); ++index) {
    auto* force = dynamic_cast<OpenMM::AmoebaVdwForce*>(&system.getForce(index));
    if (force == nullptr) continue;
    if (const auto value = value_in(xml, kAmoebaDispersion))
      force->setUseDispersionCorrection(*value != 0);
  }
}

void restore_dropped_settings(OpenMM::Integrator& integrator, std::string_view xml) {
  if (auto* drude = dynamic_cast<OpenMM::DrudeLangevinIntegrator*>(&integrator)) {
    if (const auto value = value_in(xml, kMaxDrudeDistance)) drude->setMaxDrudeDistance(*value);
  }
  auto* compound = dynamic_cast<OpenMM::CompoundIntegrator*>(&integrator);
  for (int index = 0; compound != nullptr && index < compound->getNumIntegrators(); ++index)
    restore_dropped_settings(compound->getIntegrator(index), xml);
}

std::unique_ptr<OpenMM::System> copy_of(const OpenMM::System& system) {
  std::unique_ptr<OpenMM::System> copy(OpenMM::XmlSerializer::clone(system));
  for (int index = 0; index < system.getNumForces(); ++index) {
    if (const auto* force = dynamic_cast<const OpenMM::AmoebaVdwForce*>(&system.getForce(index))) {
      dynamic_cast<OpenMM::AmoebaVdwForce&>(copy->getForce(index))
          .setUseDispersionCorrection(force->getUseDispersionCorrection());
    }
  }
  return copy;
}

}  // namespace foldpost::core
