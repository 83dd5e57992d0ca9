#include "client/client_folder.hpp"

#include <cstdlib>

#include "common/program/settings_file.hpp"
#include "common/protocol/names.hpp"

namespace foldpost {
namespace {

constexpr auto kSettingsFile = "client.toml";
constexpr auto kKeyFile = "host.key";

ClientSettings read_settings(const fs::path& path) {
  SettingsFile file(path);
  ClientSettings settings;
  settings.name = file.required_text("name", [](const auto& name) { check_label("name", name); });
  settings.team = file.integer("team", 0, kMaxTeam).value_or(0);
  settings.stall_limit = file.seconds("stall_seconds").value_or(settings.stall_limit);
  file.reject_unknown_keys();
  return settings;
}

std::string settings_text(const ClientSettings& settings) {
  std::string text = fmt::format(
      "# Read when the client starts. The name and the team are public.\nname = {}\nteam = {}\n",
      toml_string(settings.name), settings.team);
  if (settings.stall_limit != net::kDefaultStallLimit) {
    text += fmt::format("stall_seconds = {}\n", settings.stall_limit / 1s);
  }
  return text;
}

}  // namespace

Passkey parse_passkey(std::string_view text) {
  try {
    return Passkey::parse(trimmed(text));
  } catch (const BadInput&) {
    throw BadInput("a passkey is 32 hexadecimal digits (0-9, a-f): copy it again, whole");
  }
}

fs::path ClientFolder::default_path() {
  if (const char* state = std::getenv("XDG_STATE_HOME");
      state != nullptr && fs::path(state).is_absolute()) {
    return fs::path(state) / "foldpost";
  }
  const char* home = std::getenv("HOME");
  if (home == nullptr) throw BadInput("HOME is not set, so there is no default folder: give --dir");
  return fs::path(home) / ".local/state/foldpost";
}

bool ClientFolder::exists(const fs::path& path) {
  return fs::exists(path / kSettingsFile);
}

ClientFolder ClientFolder::open(const fs::path& path) {
  if (!exists(path)) {
    throw BadInput("{} has not joined a network: run 'foldpost-client join LINK --name NAME' first",
                   path);
  }
  ClientFolder folder{.path = fs::canonical(path),
                      .settings = read_settings(path / kSettingsFile),
                      .host_key = PrivateKey::load(path / kKeyFile)};
  try {
    folder.passkey = parse_passkey(os::read_file(folder.passkey_file(), kKiB));
  } catch (const BadInput& cause) {
    throw BadInput("{}: {}", folder.passkey_file(), cause.what());
  }
  return folder;
}

void ClientFolder::save(os::Disk& disk) const {
  host_key.save(disk, path / kKeyFile);
  disk.replace(passkey_file(), passkey.hex() + '\n', os::Readers::owner);
  // Last, because it marks the folder as joined.
  disk.replace(path / kSettingsFile, settings_text(settings));
}

}  // namespace foldpost
