#pragma once

#include <openmm/OpenMMException.h>

#include "common/xml/xml_file.hpp"
#include "core/engine/dropped_settings.hpp"

namespace foldpost::core {

/// A file from OpenMM's XmlSerializer. Every error is a BadInput that names it.
///
/// OpenMM's reader trusts its input: it casts whatever it finds to the type asked for, and does not
/// notice a file that is cut short. So the file goes through a strict parser first.
class XmlInput {
 public:
  /// `kind` is "System", "Integrator" or "State".
  XmlInput(const fs::path& path, std::string_view kind);
  /// A run's input, which messages call `name`.
  static XmlInput imported(const fs::path& path, std::string name);

  template <class T>
  [[nodiscard]] std::unique_ptr<T> load() const try {
    std::stringstream clean;
    document_.save(clean, "");
    if constexpr (std::is_same_v<T, OpenMM::State>) {
      return std::unique_ptr<T>(OpenMM::XmlSerializer::deserialize<T>(clean));
    } else {
      return deserialize<T>(std::move(clean).str());
    }
  } catch (const OpenMM::OpenMMException& error) {
    throw BadInput("OpenMM cannot read {}: {}", name_, error.what());
  }

  /// `object`, which was loaded from this, as a run's input.
  template <class T>
  [[nodiscard]] std::string pack(const T& object, const char* root) const {
    std::ostringstream xml;
    OpenMM::XmlSerializer::serialize(&object, root, xml);
    return pack_with_dropped_settings(std::move(xml).str());
  }

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] pugi::xml_node root() const { return document_.document_element(); }
  [[nodiscard]] std::string_view type() const { return root().attribute("type").value(); }
  [[nodiscard]] bool has_random_seed() const;

 private:
  XmlInput(std::string name, pugi::xml_document document)
      : name_(std::move(name)), document_(std::move(document)) {}

  [[nodiscard]] std::vector<pugi::xml_node> elements_of_type(std::string_view type) const;
  void require(const DroppedSetting& setting) const;
  [[nodiscard]] std::string pack_with_dropped_settings(std::string xml) const;

  std::string name_;
  pugi::xml_document document_;
};

}  // namespace foldpost::core
