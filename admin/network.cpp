#include "admin/network.hpp"

#include <fmt/ranges.h>

#include <ranges>

#include "common/link/server_link.hpp"
#include "common/protocol/join_link.hpp"
#include "common/server/folder/server_folder.hpp"

namespace foldpost {
namespace {

constexpr auto kRootKeyFile = "root.key";
/// The folders of the servers that were added from this machine, by name.
constexpr auto kLocalServersFile = "local-servers.json";
constexpr double kMaxShare = 1e6;

using Folders = std::map<std::string, fs::path>;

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
      throw BadInput(
          "the network has another server named {}: give this one a different name or, "
          "if it is the same server with a new key, run 'foldpost network replace-key'",
          card.name);
    }
    if (same_name && !std::ranges::contains(other.active_keys(), card.key)) {
      throw BadInput(
          "this key of {} is retired, for good: make another with 'foldpost server new-key'",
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

ServerEntry& require_entry(Directory& directory, const std::string& name) {
  const auto entry = std::ranges::find(directory.servers, name, &ServerEntry::name);
  if (entry == directory.servers.end()) {
    throw BadInput("the network has no server named {}; its servers are: {}", printable(name, 80),
                   fmt::join(directory.servers | std::views::transform(&ServerEntry::name), ", "));
  }
  return *entry;
}

void retire_keys(ServerEntry& server) {
  for (ListedKey& listed : server.keys) listed.retired = true;
}

/// One new version of the directory. Nothing changes until it is signed.
class Revision {
 public:
  explicit Revision(fs::path network)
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

  Directory& draft() { return draft_; }

  /// `server` is where `card` was read from. Throws for a folder that is in another network.
  void admit(const ServerCard& card, const fs::path& server) {
    require_no_clash(draft_, card);
    if (!fs::is_directory(server)) {
      needs_copy_ = true;
      return;
    }
    DirectoryFile::install(os::real_disk(), server, before_);
    added_[card.name] = fs::canonical(server);
  }

  /// `news` completes "... in version N of the directory".
  void sign(const std::string& news) {
    ++draft_.version;
    const auto after = Signed<Directory>::sign(draft_, root_);
    DirectoryFile::install(os::real_disk(), network_, after);
    update_local_servers(network_, after, added_);
    fmt::println(
        "{} in version {} of the directory. If servers are running, run 'foldpost network "
        "publish'.",
        news, draft_.version);
    if (needs_copy_) {
      fmt::println("Before it starts, copy {} into its folder.",
                   (network_ / kDirectoryFileName).string());
    }
  }

 private:
  fs::path network_;
  PrivateKey root_;
  std::optional<os::Descriptor> lock_;
  Signed<Directory> before_;
  Directory draft_;
  Folders added_;
  bool needs_copy_ = false;
};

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
      "Made a network in {}. Back {} up and keep it off the servers: only changing the directory "
      "needs it.",
      network.string(), kRootKeyFile);
}

void add_server(const fs::path& network, const fs::path& server, std::optional<double> share) {
  Revision revision(network);
  const ServerCard card = read_card(server);
  require_between("--share", share.value_or(1), 0, kMaxShare);
  revision.admit(card, server);
  if (revision.draft().find(card.name) == nullptr) enter(revision.draft(), card);
  ServerEntry& entry = require_entry(revision.draft(), card.name);
  entry.url = card.url;
  entry.share = share.value_or(entry.share);
  revision.sign(card.name + " is");
}

void replace_key(const fs::path& network, const fs::path& server) {
  Revision revision(network);
  const ServerCard card = read_card(server);
  ServerEntry& entry = require_entry(revision.draft(), card.name);
  if (entry.ever_had(card.key)) {
    throw BadInput("the directory has that key of {} already: run 'foldpost server new-key' first",
                   card.name);
  }
  retire_keys(entry);
  entry.keys.push_back({.key = card.key});
  entry.url = card.url;
  revision.admit(card, server);
  revision.sign(card.name + " has its new key");
}

void retire_server(const fs::path& network, const std::string& name) {
  Revision revision(network);
  Directory& directory = revision.draft();
  ServerEntry& entry = require_entry(directory, name);
  if (entry.retired()) throw BadInput("{} is retired already", name);
  retire_keys(entry);
  if (directory.team_server == name) {
    const auto heir = std::ranges::find_if(directory.servers, [](const ServerEntry& server) {
      return server.role == Role::work && !server.retired();
    });
    directory.team_server =
        heir == directory.servers.end() ? std::nullopt : std::optional(heir->name);
  }
  revision.sign(name + " is retired");
}

void publish_directory(const fs::path& network) {
  const auto directory = read_directory(network);
  bool reached_any = false;
  for (const ServerEntry& server : directory->servers) {
    try {
      // A server that still runs with a retired key must hear of that most of all.
      const auto keys = server.keys | std::views::transform(&ListedKey::key);
      net::HttpClient client({.url = server.url, .keys = {std::from_range, keys}},
                             PrivateKey::generate());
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
