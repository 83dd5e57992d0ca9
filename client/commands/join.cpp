#include "client/commands/commands.hpp"
#include "client/commands/donor_calls.hpp"
#include "client/rules/settings_changes.hpp"
#include "client/rules/settings_table.hpp"
#include "client/units/client_folder.hpp"
#include "common/crypto/random.hpp"
#include "common/link/server_link.hpp"
#include "common/protocol/join_link.hpp"

namespace foldpost {
namespace {

void name_team(const fs::path& folder, std::int64_t number) {
  try {
    if (const auto team = DonorCalls(folder).look_up_team(number)) {
      fmt::println("Team {} is {}.", number, printable(team->name));
    } else {
      fmt::println(
          "Warning: there is no team {} yet. Your points go to that number all the same; if it is "
          "mistyped, join again with the right one.",
          number);
    }
  } catch (const Error& failure) {
    fmt::println("Warning: team {} could not be looked up: {}", number, failure.what());
  }
}

}  // namespace

void join_network(const JoinRequest& request, const fs::path& folder) {
  const JoinLink link = JoinLink::parse(request.link);
  const std::string name(trimmed(request.name));
  check_label("the name", name);
  require_between("the team", request.team.value_or(0), 0, kMaxTeam);
  const auto given_passkey = request.passkey.transform(parse_passkey);

  const bool has_settings = ClientFolder::exists(folder);
  const bool is_new = !has_settings && !ClientFolder::has_keys(folder);
  ClientFolder client = is_new
                            ? ClientFolder{.path = folder,
                                           .host_key = PrivateKey::generate(),
                                           .passkey = random_id<Passkey>()}
                            : ClientFolder::open_keys(
                                  folder, has_settings ? read_settings(folder) : ClientSettings());
  const Passkey earlier_passkey = client.passkey;
  const std::int64_t team = request.team.value_or(client.settings.team);
  client.passkey = given_passkey.value_or(client.passkey);
  std::vector<SettingChange> changes{{.key = "name", .value = name},
                                     {.key = "team", .value = std::to_string(team)}};
  if (request.proxy) {
    read_setting(find_setting("proxy"), *request.proxy, client.settings,
                 client.settings.every_device);
    changes.push_back({.key = "proxy", .value = request.proxy});
  }

  os::Disk& disk = os::real_disk();
  const auto directory = [&] {
    // The owner has asked for this one call, so it is counted, but no cap or hours forbid it.
    MeteredNetwork line(disk, os::real_clock(), folder, {.proxy = client.settings.line.proxy});
    auto found = find_directory(link, line.options(client.settings.stall_limit));
    disk.ensure_folder(folder);
    return found;
  }();
  DirectoryFile::install(disk, folder, directory);
  client.save(disk);
  // Last, because it marks the folder as joined.
  change_settings(disk, folder, changes);

  fmt::println("Joined as {}, team {}.", name, team);
  if (is_new && !given_passkey) {
    fmt::println(
        "Your passkey is {}\nKeep it secret. Give it with --passkey on your other machines, so "
        "that they share your bonus. It is saved in {}.",
        client.passkey, client.passkey_file().string());
  } else if (!is_new && client.passkey != earlier_passkey) {
    fmt::println("The passkey that this replaces was {}", earlier_passkey);
  }
  if (directory->help_url) fmt::println("Help: {}", printable(*directory->help_url));
  if (team != 0) name_team(folder, team);
}

}  // namespace foldpost
