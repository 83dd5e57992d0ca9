#include "client/app/run.hpp"
#include "client/commands/commands.hpp"
#include "client/rules/settings_changes.hpp"
#include "client/units/host_claim.hpp"
#include "client/units/unit_store.hpp"
#include "common/os/clock.hpp"
#include "common/os/event.hpp"

namespace foldpost {
namespace {

constexpr Duration kLongestPause = 365 * 24h;

void set_mode(const ControlRequest& request, const std::string& mode, std::string_view meaning,
              std::optional<LocalTime> until = std::nullopt) {
  const ClientFolder client = ClientFolder::open(request.folder);
  const auto device = stable_id_of(request);
  change_settings(os::real_disk(), client.path,
                  changes_for_mode(client.settings, mode, device, until));
  fmt::println("{} {}.", device.value_or("Every device"), meaning);
}

bool holds_units(const fs::path& folder) {
  return !UnitStore(os::real_disk(), folder).held().empty();
}

void mention_if_stopped(const fs::path& folder) {
  if (!ClientFolder::is_running(folder)) {
    fmt::println("The client is not running; this holds when you next run it.");
  }
}

}  // namespace

void pause_client(const ControlRequest& request, std::optional<Duration> length) {
  if (length && (*length < 1s || *length > kLongestPause)) {
    throw BadInput("--for must be from 1s to 365d");
  }
  const auto until =
      length.transform([](Duration each) { return to_local(os::real_clock().now() + each); });
  set_mode(request, "pause", "pauses until " + (until ? describe(*until) : "you resume"), until);
  if (const auto limit = read_settings(request.folder).every_device.hand_back_after) {
    fmt::println(
        "A running client hands units back in a pause of {} or more. Before you switch off for "
        "long, use hand-back.",
        describe(*limit));
  }
  mention_if_stopped(request.folder);
}

void resume_client(const ControlRequest& request) {
  set_mode(request, "run", "runs, as far as your other rules allow");
  mention_if_stopped(request.folder);
}

void finish_client(const ControlRequest& request) {
  set_mode(request, "finish", "finishes its unit, and takes no other until you resume");
  mention_if_stopped(request.folder);
}

void hand_back(const ControlRequest& request) {
  set_mode(request, "hand-back",
           "hands its unit back for the steps done, and pauses until you resume");
  if (request.device) {
    mention_if_stopped(request.folder);
    return;
  }
  auto folders = host_folders(request.folder);
  std::erase_if(folders, std::not_fn(holds_units));
  if (folders.empty()) return;
  fmt::println("Waiting for the receipts. Ctrl-C loses nothing, and 'status' says why it waits.");
  std::ignore = std::fflush(stdout);
  for (const fs::path& folder : folders) {
    while (ClientFolder::is_running(folder) && holds_units(folder)) os::pause_for(200ms, {});
    // No GPU is needed for it.
    if (holds_units(folder)) run_client({.units = 0, .device = "cpu"}, folder, os::real_disk());
    if (holds_units(folder)) throw Error("stopped before every unit was back");
  }
  fmt::println("Every unit is back, so the machine can be switched off.");
}

}  // namespace foldpost
