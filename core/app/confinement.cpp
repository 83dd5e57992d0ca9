#include "core/app/confinement.hpp"

#include <cstdlib>

#include "common/runner/jobs.hpp"
#include "common/runner/sandbox.hpp"
#include "core/engine/plugins.hpp"

namespace foldpost::core {
namespace {

/// Not the folders themselves, one of which may be the owner's home.
std::vector<fs::path> libraries_on_search_path() {
  std::vector<fs::path> libraries;
  const char* const search_path = std::getenv("LD_LIBRARY_PATH");
  for (const std::string& folder : split(search_path != nullptr ? search_path : "", ":")) {
    for (const fs::path& file : os::entries_of(folder)) {
      const std::string name = file.filename();
      if (name.starts_with("lib") && name.contains(".so")) libraries.push_back(file);
    }
  }
  return libraries;
}

}  // namespace

void confine_for(const Json& job) {
  auto sandbox = json_field<std::optional<Sandbox>>(job, kSandboxKey).value_or(Sandbox());
  if (sandbox.level == Confinement::off) return;
  sandbox.readable.append_range(libraries_on_search_path());
  // NVRTC and cuFFT are links into the second.
  for (const auto* folder : {".", "../targets", "../etc/OpenCL"}) {
    sandbox.readable.push_back(library_folder() / folder);
  }
  for (const auto& [name, file] : json_field<NamedFiles>(job, "inputs")) {
    sandbox.readable.push_back(file);
  }
  if (const auto folder = json_field<std::optional<fs::path>>(job, "folder")) {
    sandbox.writable.push_back(*folder);
  }
  confine(sandbox);
}

}  // namespace foldpost::core
