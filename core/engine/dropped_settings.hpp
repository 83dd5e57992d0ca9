#pragma once

// OpenMM's serializer leaves out a few settings that change a simulation. Our XML has each as one
// more attribute of its object's element.

#include <openmm/Integrator.h>
#include <openmm/System.h>
#include <openmm/serialization/XmlSerializer.h>

#include <array>
#include <memory>
#include <sstream>

namespace foldpost::core {

struct DroppedSetting {
  /// The element's `type`.
  const char* type;
  const char* attribute;
  /// What OpenMM gives an object that is not told otherwise.
  const char* usual;
};

inline constexpr DroppedSetting kMaxDrudeDistance{
    .type = "DrudeLangevinIntegrator", .attribute = "maxDrudeDistance", .usual = "0.02"};
inline constexpr DroppedSetting kAmoebaDispersion{
    .type = "AmoebaVdwForce", .attribute = "useDispersionCorrection", .usual = "1"};
inline constexpr std::array kDroppedSettings{kMaxDrudeDistance, kAmoebaDispersion};

void restore_dropped_settings(OpenMM::System& system, std::string_view xml);
void restore_dropped_settings(OpenMM::Integrator& integrator, std::string_view xml);

/// `T` is System or Integrator.
template <class T>
std::unique_ptr<T> deserialize(std::string xml) {
  std::istringstream stream(std::move(xml));
  std::unique_ptr<T> object(OpenMM::XmlSerializer::deserialize<T>(stream));
  restore_dropped_settings(*object, stream.view());
  return object;
}

std::unique_ptr<OpenMM::System> copy_of(const OpenMM::System& system);

}  // namespace foldpost::core
