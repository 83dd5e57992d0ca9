#include "client/units/input_cache.hpp"

#include <boost/scope/defer.hpp>
#include <ranges>

#include "common/link/download.hpp"

namespace foldpost {

InputCache::InputCache(os::Disk& disk, const fs::path& client_folder, const UnitStore& units)
    : disk_(disk), folder_(client_folder / "cache"), units_(units) {}

std::vector<FileRef> InputCache::missing(const Ticket& ticket) {
  const std::scoped_lock lock(mutex_);
  std::vector<FileRef> lacking;
  for (const FileRef& input : ticket.inputs) {
    const fs::path path = folder_ / input.sha256.hex();
    if (!fs::exists(path)) {
      lacking.push_back(input);
    } else if (sha256_of_file(os::ReadableFile(path)) == input.sha256) {
      fs::last_write_time(path, fs::file_time_type::clock::now());
    } else {
      disk_.remove(path);
      lacking.push_back(input);
    }
  }
  return lacking;
}

std::int64_t InputCache::missing_bytes(const Ticket& ticket) const {
  std::int64_t bytes = 0;
  for (const FileRef& input : ticket.inputs) {
    const std::string path = folder_ / input.sha256.hex();
    const std::int64_t have = std::max(os::size_or_zero(path), os::size_or_zero(path + ".part"));
    bytes += std::max<std::int64_t>(input.size - have, 0);
  }
  return bytes;
}

fs::path InputCache::fetch(const FileRef& file, const std::function<void(const net::Call&)>& send,
                           const std::stop_token& stop) {
  require_between("an input's size", file.size, 0, kMaxInputBytes);
  const auto claim = [&] {
    const std::scoped_lock lock(mutex_);
    return downloading_.insert(file.sha256).second;
  };
  for (auto seen = download_ended_.mark(); !claim(); seen = download_ended_.mark()) {
    if (stop.stop_requested()) throw Error("stopped");
    download_ended_.wait(seen, 1h, stop);
  }
  const boost::scope::defer_guard release([&] {
    const std::scoped_lock lock(mutex_);
    downloading_.erase(file.sha256);
    download_ended_.raise();
  });
  fs::path path = folder_ / file.sha256.hex();
  disk_.ensure_folder(folder_);
  if (os::size_or_zero(path) != file.size || file.size == 0) download(file, path, disk_, send);
  return path;
}

NamedFiles InputCache::paths(const Ticket& ticket) const {
  NamedFiles files;
  for (const FileRef& input : ticket.inputs) files[input.name] = folder_ / input.sha256.hex();
  return files;
}

std::vector<Hash> InputCache::largest(std::size_t count) const {
  std::multimap<std::int64_t, Hash, std::greater<>> by_size;
  for (const fs::path& file : os::entries_of(folder_)) {
    try {
      by_size.emplace(os::size_or_zero(file), Hash::parse(file.filename().string()));
    } catch (const BadInput&) {
      continue;  // Half downloaded, or not ours.
    }
  }
  return by_size | std::views::values | std::views::take(count) | std::ranges::to<std::vector>();
}

void InputCache::adopt(const fs::path& file, const Hash& hash) {
  const std::scoped_lock lock(mutex_);
  std::error_code only_costs_a_download;
  fs::copy_file(file, folder_ / hash.hex(), only_costs_a_download);
}

std::multimap<fs::file_time_type, fs::path, std::greater<>> InputCache::spare_files() const {
  std::set<fs::path> needed;
  for (const HeldUnit& unit : units_.held()) {
    if (unit.manifest) continue;
    for (const FileRef& input : unit.ticket->inputs) needed.insert(input.sha256.hex());
  }
  std::multimap<fs::file_time_type, fs::path, std::greater<>> spare;
  for (const fs::path& file : os::entries_of(folder_)) {
    std::error_code gone;
    if (!needed.contains(file.stem())) spare.emplace(fs::last_write_time(file, gone), file);
  }
  return spare;
}

std::int64_t InputCache::spare_bytes() const {
  const std::scoped_lock lock(mutex_);
  std::int64_t bytes = 0;
  for (const auto& [used_at, path] : spare_files()) bytes += os::space_used(path);
  return bytes;
}

void InputCache::trim(std::int64_t max_spare_bytes) {
  const std::scoped_lock lock(mutex_);
  std::int64_t bytes = 0;
  for (const auto& [used_at, path] : spare_files()) {
    bytes += os::space_used(path);
    if (bytes > std::min(max_spare_bytes, kMaxSpareBytes)) disk_.remove(path);
  }
}

}  // namespace foldpost
