#include "admin/network/revision.hpp"

namespace foldpost {
namespace {

/// The folders of the servers that were added from this machine, by name.
constexpr auto kLocalServersFile = "local-servers.json";

using Folders = std::map<std::string, fs::path>;

PrivateKey read_root_key(const fs::path& network) {
  read_directory(network);
  if (!fs::exists(network / kRootKeyFile)) {
    throw BadInput("changing the directory needs the root key: put {} back in {}", kRootKeyFile,
                   network);
  }
  return PrivateKey::load(network / kRootKeyFile);
}

/// So that servers can be added in any order before they start.
void update_local_servers(const fs::path& network, const Signed<Directory>& directory,
                          const Folders& added) {
  const fs::path list = network / kLocalServersFile;
  Folders folders = fs::exists(list) ? os::read_json<Folders>(list) : Folders();
  for (const auto& [name, folder] : added) folders[name] = folder;
  os::real_disk().replace(list, encode(folders));
  for (const auto& [name, folder] : folders) {
    try {
      DirectoryFile::install(os::real_disk(), folder, directory);
    } catch (const std::exception& failure) {
      fmt::println(stderr,
                   "{} will learn of this from 'foldpost network publish', as its folder could not "
                   "be updated: {}",
                   name, failure.what());
    }
  }
}

}  // namespace

Revision::Revision(fs::path network)
    : network_(std::move(network)),
      root_(read_root_key(network_)),
      lock_(os::try_lock(network_ / "lock")),
      before_(read_directory(network_)),
      draft_(*before_) {
  if (!lock_)
    throw Error("another command is changing {}: try again when it has finished", network_);
  if (before_.signer() != root_.public_key()) {
    throw BadInput("{} is not this network's root key", network_ / kRootKeyFile);
  }
}

void Revision::add_local_server(const std::string& name, const fs::path& folder) {
  DirectoryFile::install(os::real_disk(), folder, before_);
  added_[name] = fs::canonical(folder);
}

void Revision::sign_quietly() {
  ++draft_.version;
  const auto after = Signed<Directory>::sign(draft_, root_);
  DirectoryFile::install(os::real_disk(), network_, after);
  update_local_servers(network_, after, added_);
}

void Revision::sign(const std::string& news) {
  sign_quietly();
  fmt::println(
      "{} in version {} of the directory. If servers are running, run 'foldpost network publish'.",
      news, draft_.version);
  if (needs_copy_) {
    fmt::println("Before it starts, copy {} into its folder.",
                 (network_ / kDirectoryFileName).string());
  }
}

}  // namespace foldpost
