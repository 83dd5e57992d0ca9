#include "client/setup/autostart.hpp"

#include "common/os/disk.hpp"
#include "common/os/process.hpp"

namespace foldpost {
namespace {

constexpr auto kService = "foldpost-client.service";

fs::path config_folder() {
  return os::user_folder("XDG_CONFIG_HOME", ".config");
}
fs::path login_entry() {
  return config_folder() / "autostart/foldpost-client.desktop";
}
fs::path service_file() {
  return config_folder() / "systemd/user" / kService;
}
fs::path service_link() {
  return config_folder() / "systemd/user/default.target.wants" / kService;
}

/// Desktop entries and services each give these letters a meaning, and escape them differently.
std::string plain_path(const fs::path& path) {
  if (printable(path.native(), 4096) != path.native() ||
      path.native().find_first_of("\"\\`$%") != std::string::npos)
    throw BadInput("the client cannot start by itself from {}, as that has a quote, \\, $ or %",
                   path);
  return path;
}

/// Without it, systemd runs a user's services only while they are logged in.
void enable_lingering() {
  const os::ScratchFolder scratch;
  const fs::path log = scratch.path() / "log";
  if (os::Process(
          {.program = "/usr/bin/env", .arguments = {"loginctl", "enable-linger"}, .log = log})
          .wait()
          .succeeded())
    return;
  throw Error("starting at boot needs systemd's 'loginctl enable-linger', which failed: {}",
              printable(one_line(os::read_file(log, kMiB))));
}

void write_with_folders(const fs::path& path, const std::string& text) {
  os::real_disk().ensure_folder(path.parent_path());
  os::real_disk().replace(path, text);
}

}  // namespace

Autostart read_autostart() {
  if (fs::is_symlink(service_link())) return Autostart::boot;
  return fs::exists(login_entry()) ? Autostart::login : Autostart::never;
}

void set_autostart(Autostart when, const fs::path& folder) {
  const auto program = [] { return plain_path(os::program_folder() / "foldpost-client"); };
  const std::string command =
      when == Autostart::never
          ? ""
          : fmt::format(R"("{}" run --dir "{}")", program(), plain_path(fs::absolute(folder)));
  if (when == Autostart::boot) enable_lingering();
  for (const fs::path& file : {login_entry(), service_link(), service_file()}) fs::remove(file);
  // Each does nothing once the program has been removed.
  if (when == Autostart::login) {
    write_with_folders(
        login_entry(),
        fmt::format("[Desktop "
                    "Entry]\nType=Application\nName=Foldpost\nIcon=foldpost\nTryExec={}\nExec={}\n",
                    program(), command));
  } else if (when == Autostart::boot) {
    write_with_folders(
        service_file(),
        fmt::format(
            "[Unit]\nDescription=Foldpost "
            "client\nConditionPathExists={}\n\n[Service]\nExecStart={}\nRestart=on-failure\n"
            "RestartSec=30\nKillMode=mixed\nTimeoutStopSec=2min\n\n[Install]\nWantedBy=default."
            "target\n",
            program(), command));
    fs::create_directories(service_link().parent_path());
    fs::create_symlink(fs::path("..") / kService, service_link());
  }
}

}  // namespace foldpost
