#include "admin/network.hpp"

#include "common/link/server_link.hpp"
#include "common/protocol/join_link.hpp"
#include "common/server/folder/server_folder.hpp"

namespace foldpost {
namespace {

constexpr auto kRootKeyFile = "root.key";
/// The folders of the servers that were added from this machine, by name.
constexpr auto kLocalServersFile = "local-servers.json";
constexpr double kMaxShare = 1e6;

Signed<Directory> read_directory(const fs::path& network) {
  if (!fs::exists(network / kDirectoryFileName)) {
    throw BadInput(
        "{} is not a network's folder, as it has no {}: make one with 'foldpost network init'",
        network, kDirectoryFileName);
  }
  return DirectoryFile(os::real_disk(), network).current();
}

PrivateKey read_root_key(const fs::path& network) {
  read_directory(network);
  if (!fs::exists(network / kRootKeyFile)) {
    throw BadInput("changing the directory needs the root key: put {} back in {}", kRootKeyFile,
                   network);
  }
  return PrivateKey::load(network / kRootKeyFile);
}

ServerCard read_card(const fs::path& server) {
  ServerCard card = fs::is_regular_file(server) ? os::read_json<ServerCard>(server)
                                                : ServerFolder::open(server).card();
  check_identifier("the server's name", card.name);
  card.url = parse_server_url(card.url).https_url();
  return card;
}

void require_no_clash(const Directory& directory, const ServerCard& card) {
  for (const ServerEntry& other : directory.servers) {
    const bool same_name = other.name == card.name;
    if (same_name && (!other.ever_had(card.key) || other.role != card.role)) {
      throw BadInput("the network has another server named {}: give this one a different name",
                     card.name);
    }
    if (!same_name && other.ever_had(card.key)) {
      throw BadInput("this server is in the network as {}, and a name cannot change", other.name);
    }
    if (!same_name && !other.retired() && other.url == card.url) {
      throw BadInput("{} is at {} already: give {} a port of its own", other.name, card.url,
                     card.name);
    }
  }
}

/// A new collector serves every origin, and a new origin is served by every collector.
void enter(Directory& directory, const ServerCard& card) {
  require_between("the number of servers", directory.servers.size() + 1, 1, kMaxServers);
  ServerEntry entry{.name = card.name, .role = card.role, .keys = {{.key = card.key}}};
  for (ServerEntry& other : directory.servers) {
    if (other.role == card.role || other.retired()) continue;
    card.role == Role::work ? entry.collectors.push_back(other.name)
                            : other.collectors.push_back(card.name);
  }
  if (!directory.team_server && card.role == Role::work) directory.team_server = card.name;
  directory.servers.push_back(std::move(entry));
}

/// So that servers can be added in any order before they start.
void update_local_servers(const fs::path& network, const Signed<Directory>& directory,
                          const ServerCard& added, const fs::path& added_from) {
  using Folders = std::map<std::string, fs::path>;
  const fs::path list = network / kLocalServersFile;
  Folders folders = fs::exists(list) ? os::read_json<Folders>(list) : Folders();
  if (fs::is_directory(added_from)) folders[added.name] = fs::canonical(added_from);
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

void init_network(const fs::path& network, const std::optional<std::string>& help_url) {
  if (fs::exists(network / kRootKeyFile) || fs::exists(network / kDirectoryFileName)) {
    throw BadInput("{} belongs to a network already: use a new folder", network);
  }
  if (help_url && (!help_url->starts_with("http") || printable(*help_url) != *help_url)) {
    throw BadInput(
        "--help-url must be a web address of at most 500 bytes, such as https://example.org/help");
  }
  os::Disk& disk = os::real_disk();
  disk.ensure_folder(network);
  const PrivateKey root = PrivateKey::generate();
  root.save(disk, network / kRootKeyFile);
  DirectoryFile::install(disk, network,
                         Signed<Directory>::sign({.version = 1, .help_url = help_url}, root));
  fmt::println(
      "Made a network in {}. Back {} up and keep it off the servers: only 'network add' needs it.",
      network.string(), kRootKeyFile);
}

void add_server(const fs::path& network, const fs::path& server, std::optional<double> share) {
  const PrivateKey root = read_root_key(network);
  const auto lock = os::try_lock(network / "lock");
  if (!lock) throw Error("another command is changing {}: try again when it has finished", network);
  const auto before = read_directory(network);
  if (before.signer() != root.public_key()) {
    throw BadInput("{} is not this network's root key", network / kRootKeyFile);
  }
  const ServerCard card = read_card(server);
  require_between("--share", share.value_or(1), 0, kMaxShare);
  require_no_clash(*before, card);
  // Fails, before anything has changed, for a server of another network.
  if (fs::is_directory(server)) DirectoryFile::install(os::real_disk(), server, before);

  Directory directory = *before;
  if (directory.find(card.name) == nullptr) enter(directory, card);
  ServerEntry& entry = *std::ranges::find(directory.servers, card.name, &ServerEntry::name);
  entry.url = card.url;
  entry.share = share.value_or(entry.share);
  ++directory.version;
  const auto after = Signed<Directory>::sign(directory, root);
  DirectoryFile::install(os::real_disk(), network, after);
  update_local_servers(network, after, card, server);

  fmt::println(
      "{} is in version {} of the directory. If servers are running, run 'foldpost network "
      "publish'.",
      card.name, directory.version);
  if (!fs::is_directory(server)) {
    fmt::println("Before its first start, copy {} into its folder.",
                 (network / kDirectoryFileName).string());
  }
}

void publish_directory(const fs::path& network) {
  const auto directory = read_directory(network);
  bool reached_any = false;
  for (const ServerEntry& server : directory->servers) {
    if (server.retired()) continue;
    try {
      net::HttpClient client({.url = server.url, .keys = server.active_keys()},
                             PrivateKey::generate());
      send_directory(client, directory);
      fmt::println("{} has version {}.", server.name, directory->version);
      reached_any = true;
    } catch (const Error& failure) {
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
