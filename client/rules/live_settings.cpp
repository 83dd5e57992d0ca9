#include "client/rules/live_settings.hpp"

#include <spdlog/spdlog.h>
#include <sys/stat.h>

#include "client/rules/settings_changes.hpp"

namespace foldpost {
namespace {

std::string stamp_of(const fs::path& client_folder) {
  struct stat facts{};
  ::stat((client_folder / kSettingsFile).c_str(), &facts);
  return fmt::format("{} {} {} {}", facts.st_ino, facts.st_size, facts.st_ctim.tv_sec,
                     facts.st_ctim.tv_nsec);
}

ClientSettings with_modes_of(const ClientSettings& read, ClientSettings earlier) {
  for (const auto* key : {"mode", "paused_until"}) {
    if (std::ranges::contains(read.mistakes, key, &SettingMistake::key)) return earlier;
  }
  const bool has_broken_heading = std::ranges::any_of(
      read.mistakes, [](const SettingMistake& each) { return each.key.starts_with('['); });
  const auto take_mode = [](DeviceRules& rules, const DeviceRules& from) {
    rules.mode = from.mode;
    rules.paused_until = from.paused_until;
  };
  for (const auto& [id, rules] : read.devices)
    earlier.devices.try_emplace(id, earlier.every_device);
  for (auto& [id, rules] : earlier.devices) {
    const DeviceRules& now = read.rules_for(id);
    // Its own pause may be under that heading.
    if (!has_broken_heading || now.mode != Mode::run) take_mode(rules, now);
  }
  take_mode(earlier.every_device, read.every_device);
  return earlier;
}

}  // namespace

LiveSettings::LiveSettings(fs::path client_folder)
    : folder_(std::move(client_folder)), stamp_(stamp_of(folder_)) {
  take(read_settings(folder_));
}

void LiveSettings::take(ClientSettings read) {
  const auto earlier = current();
  const bool keeps_earlier = !read.mistakes.empty() && earlier && earlier->mistakes.empty();
  std::optional<std::string> mistake;
  if (!read.mistakes.empty()) {
    mistake = fmt::format(
        "{}; {}", read.mistakes.front().message,
        keeps_earlier ? "the earlier settings stay in force" : "nothing runs until it is mended");
    spdlog::error("{}", *mistake);
  }
  mistake_.set(mistake);
  current_.set(std::make_shared<ClientSettings>(keeps_earlier ? with_modes_of(read, *earlier)
                                                              : std::move(read)));
}

bool LiveSettings::reload() {
  const std::string stamp = stamp_of(folder_);
  if (std::exchange(stamp_, stamp) == stamp) return false;
  try {
    take(read_settings(folder_));
  } catch (const Error& failure) {
    mistake_.set(fmt::format("{}; the earlier settings stay in force", failure.what()));
    spdlog::error("{}", failure.what());
    return false;
  }
  ++generation_;
  if (!mistake()) spdlog::info("read {} again", kSettingsFile);
  return true;
}

}  // namespace foldpost
