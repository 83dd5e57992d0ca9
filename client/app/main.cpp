#include "client/app/run.hpp"
#include "client/commands/commands.hpp"
#include "client/status/progress_bars.hpp"
#include "client/status/status.hpp"
#include "client/status/status_text.hpp"
#include "client/units/client_folder.hpp"
#include "common/program/command_line.hpp"

namespace foldpost {
namespace {

class ClientCommands {
 public:
  void define(Command program) {
    with_folder(program.command("join", "Join a network, or change your name, team or passkey",
                                "foldpost-client join foldpost://... --name Ada --team 42"))
        .required("LINK", join_.link, "The network's join link")
        .required("--name NAME", join_.name, "The name that the public stats show")
        .option("--team N", join_.team, "Your team's number (default 0: none)")
        .option("--passkey KEY", join_.passkey,
                "The passkey from your other machines (default: make one)")
        .option("--proxy URL", join_.proxy, "An HTTP proxy, kept for all later calls too")
        .action([this] { join_network(join_, folder()); });

    with_folder(program.command("run", "Compute units until stopped; Ctrl-C loses nothing",
                                "foldpost-client run --device cuda:0"))
        .option("--units N", run_.units, "Exit once N units, counting any in hand, have receipts")
        .option("--device DEVICE", run_.device,
                "Only these, such as cpu or cuda:0,cuda:1 (default: every GPU, else the CPU)")
        .option("--for TIME", run_.length,
                "Take only units that fit, and exit within this time, such as 4h")
        .flag("--exit-when-idle", run_.exits_when_idle,
              "Exit when there has been nothing to do for 20 s")
        .flag("--hand-back-on-exit", run_.hands_back_on_exit,
              "On SIGTERM or Ctrl-C, return the units for the steps done")
        .option("--link LINK", join_.link,
                "Join first. Without --dir, no state is kept (or FOLDPOST_LINK)")
        .option("--name NAME", join_.name, "With --link: as for 'join' (or FOLDPOST_NAME)")
        .option("--team N", join_.team, "The same (or FOLDPOST_TEAM)")
        .option("--passkey KEY", join_.passkey,
                "The same (or FOLDPOST_PASSKEY, which others cannot see)")
        .option("--rules FILE", rules_, "With no state: a client.toml to use (or FOLDPOST_RULES)")
        .action([this] { run(); });
    with_folder(program.command("open",
                                "Start the client if need be, and show its page in a browser",
                                "foldpost-client open"))
        .option("LINK", value_, "A join link to fill in")
        .action([this] { open_page(control(), value_); });
    with_folder(program.command("autostart", "Have the client start by itself",
                                "foldpost-client autostart login"))
        .option("WHEN", value_, "never, login or boot (default: show which)")
        .action([this] { change_autostart(control(), value_); });

    define_views(program);
    define_modes(program);
    define_teams(program.command("team", "Found a team, look one up, or change one that you lead",
                                 "foldpost-client team create --name 'Ada & friends'"));
    define_donor(program);
    for_device(with_json(program.command(
                   "config", "Show the settings, or change one; a running client follows",
                   "foldpost-client config hours 'Mon-Fri 18:00-08:00; Sat-Sun'")))
        .option("KEY", key_, "The setting (default: show all)")
        .option("VALUE", value_, "Its new value, in quotes if it has spaces (default: show it)")
        .flag("--unset", unset_, "Put it back to its default")
        .action([this] {
          if (unset_ && (!key_ || value_)) throw BadInput("--unset takes a KEY and no VALUE");
          if (key_ && (unset_ || value_)) {
            set_setting(control(), *key_, value_);
          } else {
            show_settings(control(), key_);
          }
        });
  }

 private:
  /// It leaves the environment, which cores inherit a part of.
  template <class T>
  static void take_variable(const char* name, T& option) {
    const char* const value = std::getenv(name);
    if (value != nullptr && *value != '\0' && option == T()) read_argument(name, value, option);
    ::unsetenv(name);
  }

  void run() {
    const bool has_join_flags = !join_.name.empty() || join_.team || join_.passkey;
    take_variable("FOLDPOST_LINK", join_.link);
    take_variable("FOLDPOST_NAME", join_.name);
    take_variable("FOLDPOST_TEAM", join_.team);
    take_variable("FOLDPOST_PASSKEY", join_.passkey);
    take_variable("FOLDPOST_RULES", rules_);
    if (join_.link.empty() && has_join_flags)
      throw BadInput("--name, --team and --passkey go with --link");
    if (!join_.link.empty() && join_.name.empty())
      throw BadInput("--link needs --name, or FOLDPOST_NAME");
    if (!join_.link.empty() && !folder_) {
      run_with_no_state(run_, join_, rules_);
      return;
    }
    if (rules_)
      throw BadInput(
          "--rules is for a run with --link and no --dir: a folder has its own client.toml");
    if (!join_.link.empty()) join(join_, folder());
    run_client(run_, folder(), os::real_disk());
  }

  void define_views(Command& program) {
    with_json(with_folder(program.command("status", "Show devices, units, receipts and data used",
                                          "foldpost-client status --json")))
        .option("--receipts N", receipts_, "How many of the latest to list (default 10)")
        .action([this] {
          require_between("--receipts", receipts_, 0, 1'000'000);
          const ClientStatus status = read_status(folder(), receipts_);
          fmt::print("{}",
                     json_ ? encode(status) + '\n' : status_text(status, is_terminal(stdout)));
        });
    with_json(
        with_folder(program.command("devices", "List the GPUs and the CPU, and how each is used",
                                    "foldpost-client devices")))
        .action([this] { show_devices(control()); });
    with_json(with_folder(program.command("page", "Print the link to the running client's page",
                                          "foldpost-client page")))
        .action([this] { show_page_link(control()); });
  }

  void define_modes(Command& program) {
    for_device(program.command("pause", "Stop computing; a pause of 4 hours hands the units back",
                               "foldpost-client pause --for 2h"))
        .option("--for TIME", pause_length_, "Such as 90m or 3d (default: until you resume)")
        .action([this] { pause_client(control(), pause_length_); });
    for_device(program.command("resume",
                               "Undo pause, finish or hand-back, and test a failed device again",
                               "foldpost-client resume"))
        .action([this] { resume_client(control()); });
    for_device(program.command("finish", "Finish the running units, then pause",
                               "foldpost-client finish --device cuda:1"))
        .action([this] { finish_client(control()); });
    for_device(program.command("hand-back", "Return the units now, for the steps done, then pause",
                               "foldpost-client hand-back"))
        .action([this] { hand_back(control()); });
  }

  void define_teams(Command team) {
    const auto command = [&](const char* name, const char* purpose, const char* example) {
      return with_json(with_folder(team.command(name, purpose, example)));
    };
    const auto with_details = [&](Command& added) {
      return added.option("--url URL", team_.url, "Its web page; '' removes it")
          .option("--description TEXT", team_.description,
                  "A paragraph for its page; '' removes it");
    };
    constexpr auto kNumberHelp = "The team's number (default: the one that you work for)";
    with_details(command("create", "Found a team, with you as its leader",
                         "foldpost-client team create --name 'Ada & friends'")
                     .required("--name NAME", team_.name, "One that no other team has"))
        .action([this] { create_team(control(), team_); });
    command("show", "Show a team's name, link and leader", "foldpost-client team show 42")
        .option("N", team_.number, kNumberHelp)
        .action([this] { show_team(control(), team_); });
    with_details(command("edit", "Change a team that you lead",
                         "foldpost-client team edit 42 --url https://example.org")
                     .option("N", team_.number, kNumberHelp)
                     .option("--name NAME", team_.name, "One that no other team has"))
        .action([this] { change_team(control(), team_); });
    command("hand-over", "Make another donor the leader, for good",
            "foldpost-client team hand-over 42 --to 5f0c...")
        .required("N", team_.number, "The team's number")
        .required("--to KEY", team_.leader, "What 'foldpost-client donor' prints for them")
        .action([this] { change_team(control(), team_); });
  }

  void define_donor(Command& program) {
    with_json(
        with_folder(program.command("donor", "Show your donor key, and the teams that you lead",
                                    "foldpost-client donor")))
        .action([this] { show_donor(control()); });
    with_json(
        with_folder(program.command("hide", "Take your name off your points in the public stats",
                                    "foldpost-client hide")))
        .action([this] { hide_name(control(), true); });
    with_json(with_folder(program.command("unhide", "Show your name in the stats again",
                                          "foldpost-client unhide")))
        .action([this] { hide_name(control(), false); });
    auto& is_confirmed = program.keep<bool>();
    with_json(
        with_folder(program.command("erase", "Have every server forget your name and your machines",
                                    "foldpost-client erase --yes")))
        .flag("--yes", is_confirmed, "Go on, though it cannot be undone")
        .action([this, &is_confirmed] { erase_name(control(), is_confirmed); });
  }

  Command with_folder(Command command) {
    return command.option("--dir DIR", folder_,
                          "This client's folder (default: ~/.local/state/foldpost)");
  }
  Command with_json(Command command) {
    return command.flag("--json", json_, "Print one JSON object");
  }
  Command for_device(Command command) {
    return with_folder(command).option("--device DEVICE", device_,
                                       "One that 'devices' lists (default: all)");
  }
  [[nodiscard]] ControlRequest control() const {
    return {.folder = folder(), .device = device_, .json = json_};
  }
  [[nodiscard]] fs::path folder() const {
    return folder_ ? *folder_ : ClientFolder::default_path();
  }

  std::optional<fs::path> folder_;
  std::optional<fs::path> rules_;
  JoinRequest join_;
  RunRequest run_;
  TeamRequest team_;
  std::optional<std::string> device_;
  std::optional<std::string> key_;
  std::optional<std::string> value_;
  std::optional<Duration> pause_length_;
  std::int64_t receipts_ = 10;
  bool unset_ = false;
  bool json_ = false;
};

}  // namespace
}  // namespace foldpost

int main(int argc, char** argv) {
  foldpost::ClientCommands commands;
  return foldpost::run_program(
      {.name = "foldpost-client",
       .purpose = "Lends this machine to a Foldpost network.",
       .example = "foldpost-client join foldpost://... --name Ada && foldpost-client run"},
      std::span(argv, argc), [&](foldpost::Command program) { commands.define(program); });
}
