#include "admin/import/core_options.hpp"

#include <map>

#include "common/xml/xml_file.hpp"

namespace foldpost {
namespace {

std::int64_t parse_checkpoint(std::string_view text) {
  const bool percent = text.ends_with('%');
  const std::int64_t number =
      parse_integer("checkpointFreq", percent ? text.substr(0, text.size() - 1) : text);
  require_between("checkpointFreq", number, -100,
                  percent ? 100 : std::numeric_limits<std::int64_t>::max());
  return percent ? -std::abs(number) : number;
}

bool parse_switch(std::string_view name, std::string_view text) {
  const std::string word = lower_case(text);
  if (word == "1" || word == "true") return true;
  if (word == "0" || word == "false") return false;
  throw BadInput("{} is '{}', but must be 1, 0, true or false", name, printable(text, 40));
}

/// They are about Folding@home's own checks, retries and viewer, or about a TRR file that is off.
constexpr std::array kHarmlessOptions{"viewerFreq",
                                      "maxRetriesFromLastCheckpoint",
                                      "forceTolerance",
                                      "energyTolerance",
                                      "globalVarFilename",
                                      "MWExclusionThreshold",
                                      "disableCheckpointStateTests",
                                      "trrAtoms",
                                      "trrMinAtom",
                                      "trrMaxAtom",
                                      "saveForcesInTrr"};

void take(CoreOptions& options, std::string_view name, std::string_view value) {
  if (name == "numSteps") {
    options.steps = parse_integer(name, value);
  } else if (name == "xtcFreq") {
    options.frame_steps = parse_integer(name, value);
  } else if (name == "xtcAtoms") {
    options.frame_atoms = value;
  } else if (name == "checkpointFreq") {
    options.checkpoint = parse_checkpoint(value);
  } else if (name == "globalVarFreq") {
    if (const std::int64_t steps = parse_integer(name, value); steps != 0)
      options.globals_steps = steps;
  } else if (name == "precision") {
    options.precision = value;
  } else if (name == "DisablePmeStream") {
    options.disable_pme_stream = parse_switch(name, value);
  } else if (name == "minimize") {
    options.minimize = parse_switch(name, value);
  } else if (name == "trrFreq") {
    if (parse_integer(name, value) != 0)
      throw BadInput("it asks for a TRR file, and frames come only as XTC: set trrFreq to 0");
  } else if (name == "xtcMinAtom" || name == "xtcMaxAtom") {
    throw BadInput("in place of {}, give xtcAtoms a range that includes both ends, such as 0-99",
                   name);
  } else if (std::ranges::contains(kHarmlessOptions, name)) {
    options.ignored.emplace_back(name);
  } else {
    throw BadInput(
        "the option {} is unknown, and might change the results: correct it or remove it",
        printable(name, 60));
  }
}

}  // namespace

std::optional<std::int64_t> CoreOptions::checkpoint_steps(std::int64_t unit_steps) const {
  if (!checkpoint || *checkpoint == 0) return std::nullopt;
  return *checkpoint > 0 ? *checkpoint : std::max<std::int64_t>(unit_steps / 100 * -*checkpoint, 1);
}

CoreOptions read_core_options(const fs::path& path) {
  const pugi::xml_document document = read_xml(path, 64 * kMiB);
  CoreOptions options;
  std::map<std::string_view, std::string_view> seen;
  try {
    for (const pugi::xml_node option : document.document_element().children()) {
      if (option.type() != pugi::node_element) continue;
      const auto value = trimmed(option.attribute("v").as_string(option.child_value()));
      if (seen.emplace(option.name(), value).first->second != value)
        throw BadInput("it has two values for {}: remove one", printable(option.name(), 60));
      take(options, option.name(), value);
    }
  } catch (const BadInput& cause) {
    throw BadInput("{}: {}", path, cause.what());
  }
  return options;
}

}  // namespace foldpost
