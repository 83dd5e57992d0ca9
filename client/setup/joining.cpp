#include "client/setup/joining.hpp"

#include "client/network/metered_network.hpp"
#include "client/rules/settings_changes.hpp"
#include "client/rules/settings_table.hpp"
#include "client/units/host_claim.hpp"
#include "common/crypto/random.hpp"
#include "common/link/server_link.hpp"

namespace foldpost {
namespace {

/// The owner is waiting.
constexpr Duration kPatience = 10s;

std::optional<std::string> proxy_for(const JoinRequest& request, ClientSettings settings) {
  if (request.proxy)
    read_setting(find_setting("proxy"), *request.proxy, settings, settings.every_device);
  return settings.line.proxy;
}

net::ClientOptions options_for(const JoinRequest& request) {
  return {.stall_limit = kPatience, .proxy = proxy_for(request, {})};
}

}  // namespace

std::vector<SettingMistake> find_mistakes(const JoinRequest& request) {
  std::vector<SettingMistake> mistakes;
  const auto check = [&](const char* key, const auto& read) {
    try {
      std::ignore = read();
    } catch (const BadInput& mistake) {
      mistakes.push_back({.key = key, .message = mistake.what()});
    }
  };
  check("link", [&] { return JoinLink::parse(request.link); });
  check("name", [&] {
    if (trimmed(request.name).empty()) throw BadInput("the name is empty: any name will do");
    check_label("the name", trimmed(request.name));
    return 0;
  });
  check("team", [&] {
    require_between("the team", request.team.value_or(0), 0, kMaxTeam);
    return 0;
  });
  check("passkey", [&] { return request.passkey.transform(parse_passkey); });
  check("proxy", [&] { return proxy_for(request, {}); });
  return mistakes;
}

Joined join(const JoinRequest& request, const fs::path& folder, bool may_replace_passkey) {
  if (const auto mistakes = find_mistakes(request); !mistakes.empty())
    throw BadInput("{}", mistakes.front().message);
  const JoinLink link = JoinLink::parse(request.link);
  const ClientSettings settings =
      ClientFolder::exists(folder) ? read_settings(folder) : ClientSettings();
  os::Disk& disk = os::real_disk();
  const auto directory = [&] {
    // The owner has asked for this one call, so it is counted, but no cap or hours forbid it.
    MeteredNetwork line(disk, os::real_clock(), folder, {.proxy = proxy_for(request, settings)});
    auto found = find_directory(link, line.options(settings.stall_limit));
    disk.ensure_folder(folder);
    return found;
  }();

  // Many jobs may join at once.
  const auto lock = os::wait_for_lock(folder / "join.lock");
  const bool is_new = !ClientFolder::has_keys(folder) &&
                      !(ClientFolder::exists(folder) && fs::exists(folder / kDirectoryFileName));
  DirectoryFile::install(disk, folder, directory);
  if (is_new) replace_host_key(disk, folder);
  const auto earlier =
      is_new ? std::nullopt : std::optional(ClientFolder::open_keys(folder, {}).passkey);
  const Passkey passkey =
      request.passkey.transform(parse_passkey).value_or(earlier.value_or(random_id<Passkey>()));
  if (earlier && passkey != earlier && !may_replace_passkey)
    throw BadInput(
        "{} has another passkey: give that one, or replace it with 'foldpost-client join'", folder);
  if (passkey != earlier) ClientFolder::save_passkey(disk, folder, passkey);
  std::vector<SettingChange> changes{
      {.key = "name", .value = request.name},
      {.key = "team",
       .value = std::to_string(request.team.value_or(link.team.value_or(settings.team)))}};
  if (request.proxy) changes.push_back({.key = "proxy", .value = request.proxy});
  // Last, because it marks the folder as joined.
  change_settings(disk, folder, changes);
  return {.client = ClientFolder::open(folder),
          .directory = *directory,
          .has_new_passkey = is_new && !request.passkey,
          .earlier_passkey = earlier != passkey ? earlier : std::nullopt};
}

Signed<Directory> look_at_network(const JoinRequest& request) {
  return find_directory(JoinLink::parse(request.link), options_for(request));
}

TeamList search_teams(const JoinRequest& request, const TeamQuery& query) {
  const os::ScratchFolder scratch;
  DirectoryFile::install(os::real_disk(), scratch.path(), look_at_network(request));
  DirectoryFile directory(os::real_disk(), scratch.path());
  return search_teams(
      {.key = PrivateKey::generate(), .directory = directory, .options = options_for(request)},
      query, {});
}

TeamList search_teams(const Membership& self, const TeamQuery& query, const std::stop_token& stop) {
  std::string cause = "the network has no server";
  const auto directory = self.directory.current();
  for (const ServerEntry& server : directory->servers) {
    try {
      if (!server.retired())
        return ServerLink(self, server.name, stop).post<TeamList>(route::kTeamSearch, query);
    } catch (const Error& failure) {
      cause = failure.what();
    }
  }
  throw Error("cannot look for teams: {}", cause);
}

}  // namespace foldpost
