#include "client/units/host_claim.hpp"

#include <sys/stat.h>

#include "client/rules/settings_changes.hpp"
#include "common/link/directory_file.hpp"

namespace foldpost {
namespace {

constexpr auto kPlaceFile = "place.json";
constexpr int kMaxHostsInHome = 10'000;

struct Place {
  Hash machine;
  std::string inode;

  bool operator==(const Place&) const = default;
};

Place place_of(const fs::path& folder) {
  struct stat facts{};
  if (::stat(folder.c_str(), &facts) != 0) os::fail("read", folder);
  // Clones of one disk often share the first, and containers have none.
  return {.machine = sha256(os::read_system_file("/etc/machine-id") +
                            os::read_system_file("/proc/sys/kernel/hostname")),
          .inode = std::to_string(facts.st_ino)};
}

Place noted_place(const fs::path& folder) {
  return os::try_read_json<Place>(folder / kPlaceFile).value_or(place_of(folder));
}

void set_up_under(os::Disk& disk, const fs::path& home, const fs::path& folder) {
  for (const auto* shared : {kSettingsFile, kSettingsLockFile, "passkey"}) {
    if (!fs::is_symlink(folder / shared))
      fs::create_symlink(fs::path("../..") / shared, folder / shared);
  }
  DirectoryFile::install(disk, folder, DirectoryFile(disk, home).current());
  if (!fs::exists(folder / kHostKeyFile)) replace_host_key(disk, folder);
}

}  // namespace

std::vector<fs::path> host_folders(const fs::path& home) {
  auto folders = os::entries_of(home / kHostsFolder);
  folders.insert(folders.begin(), home);
  return folders;
}

HostClaim claim_host(os::Disk& disk, const fs::path& home, bool is_job) {
  for (const fs::path& folder : is_job ? host_folders(home) : std::vector<fs::path>()) {
    if (os::entries_of(folder / "units").empty()) continue;
    if (auto lock = os::try_lock(ClientFolder::lock_file(folder)))
      return {.folder = folder, .lock = *std::move(lock)};
  }
  if (auto lock = os::try_lock(ClientFolder::lock_file(home)))
    return {.folder = home, .lock = *std::move(lock)};
  const auto require_elsewhere = [&](const fs::path& taken) {
    if (is_job || noted_place(taken).machine != place_of(taken).machine) return;
    throw Error("another client is running in {}: stop it, or give this one its own --dir", taken);
  };
  require_elsewhere(home);
  for (int number = 1; number <= kMaxHostsInHome; ++number) {
    const fs::path folder = home / kHostsFolder / std::to_string(number);
    fs::create_directories(folder);
    if (auto lock = os::try_lock(ClientFolder::lock_file(folder))) {
      set_up_under(disk, home, folder);
      return {.folder = folder, .lock = *std::move(lock)};
    }
    require_elsewhere(folder);
  }
  throw Error("{} clients are running in {}: give this one its own --dir", kMaxHostsInHome, home);
}

bool was_copied(const fs::path& folder) {
  return noted_place(folder) != place_of(folder);
}

void note_place(os::Disk& disk, const fs::path& folder) {
  if (fs::exists(folder / kPlaceFile) && !was_copied(folder)) return;
  disk.replace(folder / kPlaceFile, encode(place_of(folder)));
}

void replace_host_key(os::Disk& disk, const fs::path& folder) {
  PrivateKey::generate().save(disk, folder / kHostKeyFile);
  note_place(disk, folder);
}

}  // namespace foldpost
