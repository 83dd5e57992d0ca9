#include <fmt/ranges.h>

#include <ranges>

#include "admin/network/network.hpp"
#include "admin/network/revision.hpp"
#include "common/server/folder/server_folder.hpp"

namespace foldpost {
namespace {

constexpr double kMaxShare = 1e6;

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

/// `server` is where `card` was read from. Throws for a folder that is in another network.
void admit(Revision& revision, const ServerCard& card, const fs::path& server) {
  require_no_clash(revision.draft(), card);
  fs::is_directory(server) ? revision.add_local_server(card.name, server)
                           : revision.note_remote_server();
}

}  // namespace

void add_server(const fs::path& network, const fs::path& server, std::optional<double> share) {
  Revision revision(network);
  const ServerCard card = read_card(server);
  require_between("--share", share.value_or(1), 0, kMaxShare);
  admit(revision, card, server);
  if (revision.draft().find(card.name) == nullptr) enter(revision.draft(), card);
  ServerEntry& entry = require_entry(revision.draft(), card.name);
  entry.url = card.url;
  entry.share = share.value_or(entry.share);
  if (auto& site = revision.draft().site_url; !site && card.site_url)
    site = checked_web_address("the card's site_url", *card.site_url);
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
  admit(revision, card, server);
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

}  // namespace foldpost
