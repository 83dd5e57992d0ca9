#include "core/import/xml_input.hpp"

#include "common/protocol/project.hpp"

namespace foldpost::core {

XmlInput::XmlInput(fs::path path, std::string_view kind)
    : path_(std::move(path)), document_(read_xml(path_, kMaxInputBytes)) {
  if (!type().ends_with(kind)) {
    throw BadInput(
        "{} should hold an OpenMM {}, but holds {}: write it with XmlSerializer.serialize", path_,
        kind, printable(type().empty() ? document_.document_element().name() : type(), 60));
  }
}

std::string_view XmlInput::type() const {
  return document_.document_element().attribute("type").value();
}

std::optional<double> XmlInput::temperature() const {
  const auto found = document_.find_node(
      [](pugi::xml_node node) { return !node.attribute("temperature").empty(); });
  if (found.empty()) return std::nullopt;
  return found.attribute("temperature").as_double();
}

}  // namespace foldpost::core
