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

}  // namespace

LiveSettings::LiveSettings(fs::path client_folder)
    : folder_(std::move(client_folder)), stamp_(stamp_of(folder_)) {
  current_.set(std::make_shared<ClientSettings>(read_settings(folder_)));
}

bool LiveSettings::reload() {
  const std::string stamp = stamp_of(folder_);
  if (std::exchange(stamp_, stamp) == stamp) return false;
  try {
    current_.set(std::make_shared<ClientSettings>(read_settings(folder_)));
  } catch (const Error& failure) {
    const auto mistake = fmt::format("{}; the earlier settings stay in force", failure.what());
    mistake_.set(mistake);
    spdlog::error("{}", mistake);
    return false;
  }
  mistake_.set(std::nullopt);
  ++generation_;
  spdlog::info("read {} again", kSettingsFile);
  return true;
}

}  // namespace foldpost
