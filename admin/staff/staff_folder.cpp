#include "admin/staff/staff_folder.hpp"

#include <cstdlib>
#include "common/link/server_link.hpp"
#include "common/os/process.hpp"

namespace foldpost {
namespace {

constexpr auto kStaffKeyFile = "staff.key";

Signed<Directory> directory_from(const std::string& network) {
  if (!fs::exists(network) && network.contains(':'))
    return find_directory(JoinLink::parse(network), {});
  const fs::path file =
      fs::is_directory(network) ? fs::path(network) / kDirectoryFileName : fs::path(network);
  if (!fs::exists(file)) {
    throw BadInput("there is no {}: give the network's join link, its folder or its {}", file,
                   kDirectoryFileName);
  }
  return Signed<Directory>::verify(os::read_json<Envelope>(file));
}

}  // namespace

fs::path StaffFolder::own_path() {
  if (const char* given = std::getenv("FOLDPOST_STAFF"); given != nullptr && *given != '\0')
    return given;
  return os::user_folder("XDG_CONFIG_HOME", ".config") / "foldpost/staff";
}

bool StaffFolder::exists() {
  try {
    return fs::exists(own_path() / kStaffKeyFile);
  } catch (const BadInput&) {
    return false;  // There is no home.
  }
}

StaffFolder StaffFolder::open() {
  if (!exists()) {
    throw BadInput(
        "you have no staff key: make one with 'foldpost staff init' or, on a server's own machine, "
        "give --server its folder");
  }
  return {.path = own_path(), .key = PrivateKey::load(own_path() / kStaffKeyFile)};
}

fs::path StaffFolder::create(const std::string& name, const std::string& network) {
  check_identifier("your name", name);
  const auto directory = directory_from(network);
  os::Disk& disk = os::real_disk();
  const fs::path folder = own_path();
  disk.ensure_folder(folder);
  if (fs::exists(folder / kDirectoryFileName) &&
      DirectoryFile(disk, folder).network_key() != network_key(directory)) {
    throw BadInput("{} is for another network: set FOLDPOST_STAFF to a new folder for this one",
                   folder);
  }
  DirectoryFile::install(disk, folder, directory);
  const auto is_removed = [listed = DirectoryFile(disk, folder).current()](const PublicKey& key) {
    const StaffEntry* person = listed->find_staff(key);
    return person != nullptr && !person->connects_with(key);
  };
  if (!exists() || is_removed(open().key.public_key()))
    PrivateKey::generate().save(disk, folder / kStaffKeyFile);
  const fs::path card = folder / "card.json";
  disk.replace(card, encode(StaffCard{.staff = name, .key = open().key.public_key()}) + '\n');
  return card;
}

}  // namespace foldpost
