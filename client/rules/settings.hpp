#pragma once

// What client.toml says. settings_table.cpp has each setting's default and meaning.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "client/rules/weekly_hours.hpp"
#include "common/net/http_client.hpp"
#include "common/runner/sandbox.hpp"

namespace foldpost {

enum class Mode : std::uint8_t { run, finish, pause, hand_back };

struct DeviceRules {
  Mode mode = Mode::run;
  std::optional<LocalTime> paused_until;
  /// Without it, GPUs are used, and the CPU if there is none.
  std::optional<bool> use;
  WeeklyHours hours;
  std::int64_t duty = 0;
  std::optional<std::int64_t> cpu_threads;
  std::optional<std::int64_t> max_temperature;
  bool pause_on_battery = false;
  /// In percent of all the processors.
  std::optional<std::int64_t> pause_when_busy;
  /// In lower case, with no folder and no ".exe".
  std::vector<std::string> pause_for_programs;
  std::optional<Duration> hand_back_after;
  /// Without it, a CPU has the lowest and a GPU does not.
  std::optional<bool> lowest_priority;
  std::optional<std::string> cause;
  bool beta = false;
  Sandbox sandbox;
  Duration hang_limit{};
};

struct NetworkRules {
  /// In bytes a second.
  std::optional<std::int64_t> upload_rate;
  std::optional<std::int64_t> download_rate;
  std::optional<std::int64_t> data_cap;
  std::int64_t data_cap_day = 1;
  WeeklyHours hours;
  /// Empty text means none, whatever the environment says.
  std::optional<std::string> proxy;
  /// The file has a mistake, which may hide a limit.
  bool is_in_doubt = false;
};

/// Values as their owner wrote them, by key.
using WrittenValues = std::map<std::string, std::string>;

struct SettingMistake {
  /// Of a line in the file, the word that it begins with.
  std::string key;
  std::optional<std::string> device;
  std::string message;
};

struct ClientSettings {
  std::string name;
  std::int64_t team = 0;
  std::optional<std::string> nickname;
  Duration stall_limit = net::kDefaultStallLimit;
  NetworkRules line;
  std::optional<std::int64_t> disk_cap;
  std::int64_t keep_free = 0;
  /// 0 for any free one. Without it there is no page.
  std::optional<std::uint16_t> page_port;
  DeviceRules every_device;
  /// By stable id, for those with a section of their own. It starts from `every_device`.
  std::map<std::string, DeviceRules> devices;

  WrittenValues written;
  std::map<std::string, WrittenValues> written_for_device;
  /// The lines that have these were left out.
  std::vector<SettingMistake> mistakes;

  [[nodiscard]] const DeviceRules& rules_for(const std::string& stable_id) const {
    const auto own = devices.find(stable_id);
    return own != devices.end() ? own->second : every_device;
  }
};

inline constexpr auto kDeviceSections = "device";

/// `text` is what `path` holds, or is about to. Throws BadInput that names the line.
ClientSettings parse_settings(const fs::path& path, std::string_view text);

/// The same, but it leaves out what has a mistake, and lists that.
ClientSettings salvage_settings(const fs::path& path, std::string text);

}  // namespace foldpost
