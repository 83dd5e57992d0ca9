#include "core/import/xml_input.hpp"

#include "common/base/compress.hpp"
#include "common/protocol/project.hpp"

namespace foldpost::core {

XmlInput::XmlInput(const fs::path& path, std::string_view kind)
    : XmlInput(fmt::format("{}", path), read_xml(path, kMaxInputBytes)) {
  if (!type().ends_with(kind)) {
    throw BadInput(
        "{} should hold an OpenMM {}, but holds {}: write it with XmlSerializer.serialize", name_,
        kind, printable(type().empty() ? root().name() : type(), 60));
  }
  for (const DroppedSetting& setting : kDroppedSettings) require(setting);
}

XmlInput XmlInput::imported(const fs::path& path, std::string name) {
  const std::string xml = decompress(os::read_file(path, kMaxInputBytes), kMaxInputBytes);
  pugi::xml_document document;
  if (!document.load_buffer(xml.data(), xml.size())) throw Error("{} is damaged", name);
  return {std::move(name), std::move(document)};
}

bool XmlInput::has_random_seed() const {
  return !document_.select_node("//*[@randomSeed]").node().empty();
}

std::vector<pugi::xml_node> XmlInput::elements_of_type(std::string_view type) const {
  std::vector<pugi::xml_node> found;
  for (const auto& each : document_.select_nodes(fmt::format("//*[@type='{}']", type).c_str()))
    found.push_back(each.node());
  return found;
}

void XmlInput::require(const DroppedSetting& setting) const {
  const auto elements = elements_of_type(setting.type);
  for (const pugi::xml_node element : elements) {
    const std::string_view value = element.attribute(setting.attribute).value();
    if (value.empty()) {
      throw BadInput(
          "OpenMM's serializer leaves out the {1} of a {2}, so {0} may not be what your script "
          "runs: add {1}=\"{3}\" (OpenMM's default, or your own value) to the element that has "
          "type=\"{2}\", or submit it with the Python package, which does so",
          name_, setting.attribute, setting.type, setting.usual);
    }
    parse_number(fmt::format("{} in {}", setting.attribute, name_), value);
    if (value != elements.front().attribute(setting.attribute).value())
      throw BadInput("{} has two values of {}: make them alike", name_, setting.attribute);
  }
}

std::string XmlInput::pack_with_dropped_settings(std::string xml) const {
  // Every host downloads the system, so it is worth packing hard.
  constexpr int kCompression = 15;
  for (const DroppedSetting& setting : kDroppedSettings) {
    const auto elements = elements_of_type(setting.type);
    if (elements.empty()) continue;
    xml.insert(xml.find(fmt::format(" type=\"{}\"", setting.type)),
               fmt::format(" {}=\"{}\"", setting.attribute,
                           elements.front().attribute(setting.attribute).value()));
  }
  return compress(xml, kCompression);
}

}  // namespace foldpost::core
