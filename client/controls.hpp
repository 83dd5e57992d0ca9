#pragma once

// The commands with which an owner steers a client. They work whether or not it is running.

#include <optional>
#include <string>

#include "common/os/file.hpp"

namespace foldpost {

struct ControlRequest {
  fs::path folder;
  /// A stable id, or an index such as "cuda:0". Without it, every device.
  std::optional<std::string> device;
  bool json = false;
};

/// With `length`, it ends by itself.
void pause_client(const ControlRequest& request, std::optional<Duration> length);
void resume_client(const ControlRequest& request);
void finish_client(const ControlRequest& request);
/// For every device, it returns once the units have their receipts.
void hand_back(const ControlRequest& request);

void show_devices(const ControlRequest& request);
void show_page_link(const ControlRequest& request);

/// All of them, or one.
void show_settings(const ControlRequest& request, const std::optional<std::string>& key);
/// Without a value, it goes back to its default.
void set_setting(const ControlRequest& request, const std::string& key,
                 const std::optional<std::string>& value);

}  // namespace foldpost
