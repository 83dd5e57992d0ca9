#include "client/units/client_folder.hpp"

#include "client/rules/settings_changes.hpp"
#include "common/os/process.hpp"

namespace foldpost {

Passkey parse_passkey(std::string_view text) {
  try {
    return Passkey::parse(trimmed(text));
  } catch (const BadInput&) {
    throw BadInput("a passkey is 32 hexadecimal digits (0-9, a-f): copy it again, whole");
  }
}

fs::path ClientFolder::default_path() {
  return os::user_folder("XDG_STATE_HOME", ".local/state") / "foldpost";
}

bool ClientFolder::exists(const fs::path& path) {
  return fs::exists(path / kSettingsFile);
}

std::int64_t ClientFolder::space_used(const fs::path& path) {
  std::int64_t bytes = 0;
  for (const fs::path& entry : os::entries_of(path))
    bytes += entry.filename() == kHostsFolder ? 0 : os::space_used(entry);
  return bytes;
}

void ClientFolder::require_joined(const fs::path& path) {
  if (!exists(path)) {
    throw BadInput(
        "{} has not joined a network: run 'foldpost-client join LINK --name NAME' first, or "
        "'foldpost-client open' to join on a page",
        path);
  }
}

ClientFolder ClientFolder::open(const fs::path& path) {
  require_joined(path);
  return open_keys(path, read_settings(path));
}

bool ClientFolder::has_keys(const fs::path& path) {
  return fs::exists(path / kHostKeyFile) && fs::exists(path / "passkey");
}

ClientFolder ClientFolder::open_keys(const fs::path& path, ClientSettings settings) {
  ClientFolder folder{.path = fs::canonical(path),
                      .settings = std::move(settings),
                      .host_key = PrivateKey::load(path / kHostKeyFile)};
  try {
    folder.passkey = parse_passkey(os::read_file(folder.passkey_file(), kKiB));
  } catch (const BadInput& cause) {
    throw BadInput("{}: {}", folder.passkey_file(), cause.what());
  }
  return folder;
}

void ClientFolder::save_passkey(os::Disk& disk, const fs::path& path, const Passkey& passkey) {
  disk.replace(path / "passkey", passkey.hex() + '\n', os::Readers::owner);
}

Envelope ClientFolder::grant() const {
  return Signed<HostGrant>::sign({.host = host_key.public_key()}, donor_key(passkey)).envelope();
}

}  // namespace foldpost
