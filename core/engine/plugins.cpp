#include "core/engine/plugins.hpp"

#include <dlfcn.h>
#include <openmm/OpenMMException.h>
#include <openmm/Platform.h>

namespace foldpost::core {
namespace {

using OpenMM::Platform;

Platform* find_platform(const std::string& name) {
  for (int index = 0; index < Platform::getNumPlatforms(); ++index) {
    if (Platform::getPlatform(index).getName() == name) return &Platform::getPlatform(index);
  }
  return nullptr;
}

fs::path plugin_folder() {
  // The GPU check has plugins for more than one CUDA.
  const char* const chosen = std::getenv("FOLDPOST_PLUGINS");
  return library_folder() / (chosen != nullptr ? chosen : "plugins");
}

fs::path plugin_file(const std::string& platform) {
  return plugin_folder() / fmt::format("libOpenMM{}.so", platform);
}

/// The plugins for other forces are named for the platform that they extend.
Platform& load(const std::string& name, std::initializer_list<std::string_view> extension_endings) {
  if (Platform* loaded = find_platform(name)) return *loaded;
  const fs::path main = plugin_file(name);
  if (!fs::exists(main)) throw Error("its plugin is missing");
  try {
    Platform::loadPluginLibrary(main);
    Platform* const platform = find_platform(name);
    if (platform == nullptr) throw Error("it finds no driver");
    for (const fs::path& plugin : os::entries_of(plugin_folder())) {
      const auto extends = [&](std::string_view end) {
        return plugin.stem().native().ends_with(end);
      };
      if (plugin != main && std::ranges::any_of(extension_endings, extends)) {
        Platform::loadPluginLibrary(plugin);
      }
    }
    return *platform;
  } catch (const OpenMM::OpenMMException& failure) {
    const std::string_view cause = failure.what();
    throw Error("its plugin does not load ({})", cause.substr(cause.find(": ") + 2));
  }
}

}  // namespace

// OpenMM's own idea of it is a path on the machine that built it.
fs::path library_folder() {
  Dl_info library{};
  ::dladdr(reinterpret_cast<void*>(&Platform::getNumPlatforms), &library);
  return fs::path(library.dli_fname).parent_path();
}

Platform& platform_named(const std::string& name) {
  load("CPU", {"Reference", "PME"});
  return load(name, {name});
}

// Never RTLD_GLOBAL: the GPU plugins define the same symbols, and would use each other's.
void* libraries_of(const std::string& platform) {
  platform_named(platform);
  return ::dlopen(plugin_file(platform).c_str(), RTLD_LAZY | RTLD_NOLOAD);
}

}  // namespace foldpost::core
