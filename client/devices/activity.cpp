#include "client/devices/activity.hpp"

#include <fstream>

namespace foldpost {
namespace {

constexpr auto kActivityFile = "activity.json";

}  // namespace

bool Activity::publish(const fs::path& client_folder) const {
  const fs::path draft = client_folder / "activity.json.new";
  std::ofstream file(draft);
  file << encode(*this) << std::flush;
  std::error_code error;
  // On a full disk, the stale one makes room for the next try.
  file ? fs::rename(draft, client_folder / kActivityFile, error)
       : void(fs::remove(client_folder / kActivityFile, error));
  return file && !error;
}

std::optional<Activity> Activity::read(const fs::path& client_folder) {
  try {
    return os::read_json<Activity>(client_folder / kActivityFile);
  } catch (const Error&) {
    return std::nullopt;
  }
}

void Activity::withdraw(const fs::path& client_folder) {
  fs::remove(client_folder / kActivityFile);
}

}  // namespace foldpost
