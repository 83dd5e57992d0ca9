#include "client/commands/commands.hpp"
#include "client/commands/donor_calls.hpp"
#include "client/setup/autostart.hpp"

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
  const auto [client, directory, has_new_passkey, earlier_passkey] = join(request, folder, true);
  fmt::println("Joined as {}, team {}.", client.settings.name, client.settings.team);
  if (has_new_passkey) {
    fmt::println(
        "Your passkey is {}\nKeep it secret. Give it with --passkey on your other machines, so "
        "that they share your bonus. It is saved in {}.",
        client.passkey, client.passkey_file().string());
  }
  if (earlier_passkey) fmt::println("The passkey that this replaces was {}", *earlier_passkey);
  if (directory.help_url) fmt::println("Help: {}", printable(*directory.help_url));
  if (client.settings.team != 0) name_team(folder, client.settings.team);
}

void change_autostart(const ControlRequest& request, const std::optional<std::string>& when) {
  if (when) set_autostart(parse_enum<Autostart>(*when), request.folder);
  const Autostart now = read_autostart();
  fmt::println("The client {}.", now == Autostart::never
                                     ? "does not start by itself"
                                     : fmt::format("starts at {}", name_of(now)));
}

}  // namespace foldpost
