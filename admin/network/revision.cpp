#include "admin/network/revision.hpp"
#include "admin/network/root_key.hpp"

namespace foldpost {
namespace {

/// The folders of the servers that were added from this machine, by name.
constexpr auto kLocalServersFile = "local-servers.json";

using Folders = std::map<std::string, fs::path>;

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

Revision::Revision(const fs::path& network) : Revision(network, read_root_key(network)) {}

Revision::Revision(fs::path network, PrivateKey root)
    : network_(std::move(network)),
      root_(std::move(root)),
      lock_(os::try_lock(network_ / "lock")),
      before_(read_directory(network_)),
      draft_(*before_) {
  if (!lock_)
    throw Error("another command is changing {}: try again when it has finished", network_);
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
