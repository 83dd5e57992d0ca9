#include "client/input_cache.hpp"

#include <set>

#include "common/link/download.hpp"

namespace foldpost {

InputCache::InputCache(os::Disk& disk, const fs::path& client_folder)
    : disk_(disk), folder_(client_folder / "cache") {
  disk_.ensure_folder(folder_);
}

std::vector<FileRef> InputCache::missing(const Ticket& ticket) {
  std::vector<FileRef> lacking;
  for (const FileRef& input : ticket.inputs) {
    const fs::path path = folder_ / input.sha256.hex();
    if (fs::exists(path) && sha256_of_file(os::ReadableFile(path)) == input.sha256) {
      fs::last_write_time(path, fs::file_time_type::clock::now());
    } else {
      disk_.remove(path);
      lacking.push_back(input);
    }
  }
  return lacking;
}

void InputCache::fetch(const FileRef& file, ServerLink& origin) {
  require_between("an input's size", file.size, 0, kMaxInputBytes);
  disk_.ensure_folder(folder_);
  download(file, folder_ / file.sha256.hex(), disk_,
           [&](const net::Call& call) { origin.send(call); });
}

NamedFiles InputCache::paths(const Ticket& ticket) const {
  NamedFiles files;
  for (const FileRef& input : ticket.inputs) files[input.name] = folder_ / input.sha256.hex();
  return files;
}

void InputCache::adopt(const fs::path& file, const Hash& hash) {
  std::error_code only_costs_a_download;
  fs::copy_file(file, folder_ / hash.hex(), only_costs_a_download);
}

void InputCache::trim(const std::vector<Signed<Ticket>>& in_hand) {
  std::set<fs::path> needed;
  for (const auto& ticket : in_hand) {
    for (const FileRef& input : ticket->inputs) needed.insert(input.sha256.hex());
  }
  std::multimap<fs::file_time_type, fs::path, std::greater<>> spare;
  for (const auto& entry : fs::directory_iterator(folder_)) {
    if (!needed.contains(entry.path().stem())) spare.emplace(entry.last_write_time(), entry.path());
  }
  std::int64_t bytes = 0;
  for (const auto& [used_at, path] : spare) {
    bytes += os::size_or_zero(path);
    if (bytes > kMaxSpareBytes) disk_.remove(path);
  }
}

}  // namespace foldpost
