#pragma once

// The owner's commands, other than `run` and `status`.

#include <optional>
#include <string>

#include "client/setup/joining.hpp"
#include "common/os/file.hpp"
#include "common/protocol/client_status.hpp"

namespace foldpost {

/// What the owner's commands have in common. They work whether or not the client is running.
struct ControlRequest {
  fs::path folder;
  /// A stable id, or an index such as "cuda:0". Without it, every device.
  std::optional<std::string> device;
  bool json = false;
};

void join_network(const JoinRequest& request, const fs::path& folder);

/// All of them, or one.
void show_settings(const ControlRequest& request, const std::optional<std::string>& key);
/// Without a value, it goes back to its default.
void set_setting(const ControlRequest& request, const std::string& key,
                 const std::optional<std::string>& value);

/// It also works before joining, to see whether that is worth while.
void show_devices(const ControlRequest& request);

/// Those of the running client, if there is one.
std::vector<DeviceStatus> devices_at_work(const fs::path& folder);

/// Of the request's device, if it names one. Throws BadInput that lists the devices.
std::optional<std::string> stable_id_of(const ControlRequest& request);

/// With `length`, it ends by itself.
void pause_client(const ControlRequest& request, std::optional<Duration> length);
void resume_client(const ControlRequest& request);
void finish_client(const ControlRequest& request);
/// For every device, it returns once the units have their receipts.
void hand_back(const ControlRequest& request);

void show_page_link(const ControlRequest& request);
/// Starts the client if it is not running, and has a browser show its page, with `link` filled in.
void open_page(const ControlRequest& request, const std::optional<std::string>& link);
/// Without `when`, it only says what is set.
void change_autostart(const ControlRequest& request, const std::optional<std::string>& when);

void show_donor(const ControlRequest& control);
/// On every receipt of this passkey, past and future.
void hide_name(const ControlRequest& control, bool hidden);
void erase_name(const ControlRequest& control, bool is_confirmed);

struct TeamRequest {
  /// Without it, the team that this client works for.
  std::optional<std::int64_t> number;
  std::optional<std::string> name;
  std::optional<std::string> url;
  std::optional<std::string> description;
  /// A donor key.
  std::optional<std::string> leader;
};

void create_team(const ControlRequest& control, const TeamRequest& request);
void show_team(const ControlRequest& control, const TeamRequest& request);
void change_team(const ControlRequest& control, const TeamRequest& request);

}  // namespace foldpost
