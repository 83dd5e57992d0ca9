#pragma once

#include <openmm/serialization/XmlSerializer.h>

#include <memory>
#include <optional>
#include <sstream>

#include "common/xml/xml_file.hpp"

namespace foldpost::core {

/// A file from OpenMM's XmlSerializer. Every error is a BadInput that names it.
///
/// OpenMM's reader trusts its input: it casts whatever it finds to the type asked for, and does not
/// notice a file that is cut short. So the file goes through a strict parser first.
class XmlInput {
 public:
  /// `kind` is "System", "Integrator" or "State".
  XmlInput(fs::path path, std::string_view kind);

  template <class T>
  [[nodiscard]] std::unique_ptr<T> load() const {
    std::stringstream clean;
    document_.save(clean, "");
    try {
      return std::unique_ptr<T>(OpenMM::XmlSerializer::deserialize<T>(clean));
    } catch (const std::exception& error) {
      throw BadInput("OpenMM cannot read {}: {}", path_, error.what());
    }
  }

  [[nodiscard]] std::string_view type() const;
  /// The first `temperature` in the file, in kelvin: a thermostat's or a barostat's.
  [[nodiscard]] std::optional<double> temperature() const;

 private:
  fs::path path_;
  pugi::xml_document document_;
};

}  // namespace foldpost::core
