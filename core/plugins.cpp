#include "core/plugins.hpp"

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

/// The plugins for other forces are named for the platform that they extend.
Platform& load(const std::string& name, std::initializer_list<std::string_view> extension_endings) {
  if (Platform* loaded = find_platform(name)) return *loaded;
  const fs::path folder = library_folder() / "plugins";
  const fs::path main = folder / fmt::format("libOpenMM{}.so", name);
  if (!fs::exists(main)) throw Error("its plugin is missing");
  try {
    Platform::loadPluginLibrary(main);
    // So that driver_function() finds the driver's library that it has brought in.
    ::dlopen(main.c_str(), RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL);
    Platform* const platform = find_platform(name);
    if (platform == nullptr) throw Error("it finds no driver");
    for (const fs::path& plugin : os::entries_of(folder)) {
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

}  // namespace foldpost::core
