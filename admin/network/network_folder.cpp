#include "admin/network/network.hpp"
#include "admin/network/root_key.hpp"
#include "common/link/server_link.hpp"

namespace foldpost {

void init_network(const fs::path& network, const std::optional<std::string>& help_url) {
  if (fs::exists(network / kRootKeyFile) || fs::exists(network / kDirectoryFileName)) {
    throw BadInput("{} belongs to a network already: use a new folder", network);
  }
  if (help_url) checked_web_address("--help-url", *help_url);
  os::Disk& disk = os::real_disk();
  disk.ensure_folder(network);
  const PrivateKey root = PrivateKey::generate();
  root.save(disk, network / kRootKeyFile);
  const Directory first{
      .version = 1, .help_url = help_url, .root_changes = {name_new_recovery_key(network, root)}};
  DirectoryFile::install(disk, network, Signed<Directory>::sign(first, root));
  fmt::println(
      "Made a network in {}. Back {} up and keep it off the servers: only changing the directory "
      "needs it.\n{}",
      network.string(), kRootKeyFile, kRecoveryKeyAdvice);
}

Signed<Directory> read_directory(const fs::path& network) {
  if (!fs::exists(network / kDirectoryFileName)) {
    throw BadInput(
        "{} is not a network's folder, as it has no {}: make one with 'foldpost network init'",
        network, kDirectoryFileName);
  }
  return DirectoryFile(os::real_disk(), network).current();
}

net::HttpClient client_for(const ServerEntry& server) {
  // A server that still runs with a retired key must hear of that most of all.
  const auto keys = server.keys | std::views::transform(&ListedKey::key);
  return {{.url = server.url, .keys = {std::from_range, keys}},
          PrivateKey::generate(),
          {.stall_limit = 15s}};
}

void publish_directory(const fs::path& network) {
  const auto directory = read_directory(network);
  bool reached_any = false;
  for (const ServerEntry& server : directory->servers) {
    try {
      net::HttpClient client = client_for(server);
      send_directory(client, directory);
      fmt::println("{} has version {}.", server.name, directory->version);
      reached_any = true;
    } catch (const Error& failure) {
      if (server.retired()) continue;
      fmt::println(stderr, "{} was not reached, and will get it from the others: {}", server.name,
                   failure.what());
    }
  }
  if (!reached_any) throw Error("no server was reached: start one, and publish again");
}

std::string join_link(const fs::path& network) {
  const JoinLink link = JoinLink::to(read_directory(network));
  if (link.servers.empty()) {
    throw BadInput("the network has no servers yet: run 'foldpost network add'");
  }
  return link.text();
}

}  // namespace foldpost
