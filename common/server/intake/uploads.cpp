#include "common/server/intake/uploads.hpp"

#include <fcntl.h>

#include "common/net/http_error.hpp"

namespace foldpost {
namespace {

constexpr std::int64_t kUncacheEvery = 2 * kMiB;
/// An honest host has one, and a collector another. A host must not fill the disk with manifests.
constexpr std::size_t kMaxUploadsOfTicket = 4;

}  // namespace

Upload::Upload(os::Disk& disk, fs::path stem, std::vector<FileRef> files, FramesRead frames_read)
    : disk_(disk),
      stem_(std::move(stem)),
      files_(std::move(files)),
      frames_read_(frames_read),
      offset_(find_offset()) {}

fs::path Upload::path_of(const FileRef& file) const {
  return fmt::format("{}.{}", stem_.native(), file.name);
}

std::unique_lock<std::mutex> Upload::lock_if_current() {
  std::unique_lock lock(mutex_);
  if (superseded_) {
    throw HttpError(Status::conflict, "a newer offer has taken over this upload");
  }
  return lock;
}

std::int64_t Upload::find_offset() const {
  std::int64_t offset = 0;
  for (const FileRef& file : files_) {
    const std::int64_t have = os::size_or_zero(path_of(file));
    if (have < file.size) return offset + have;
    offset += file.size;
  }
  return offset;
}

void Upload::append(std::string_view bytes) {
  const auto lock = lock_if_current();
  std::int64_t start = 0;
  for (const FileRef& file : files_) {
    if (const std::int64_t at = offset_ - start; at >= 0 && at < file.size && !bytes.empty()) {
      const std::string_view part = bytes.substr(0, file.size - at);
      append_to(file, at, part);
      bytes.remove_prefix(part.size());
    }
    start += file.size;
  }
}

void Upload::append_to(const FileRef& file, std::int64_t at, std::string_view bytes) {
  if (!output_) output_ = disk_.open(path_of(file), os::Readers::anyone);
  if (at == 0) {
    // After a crash, a later file may be there while an earlier one is not.
    if (os::size_or_zero(path_of(file)) > 0) output_->truncate(0);
    digest_.emplace();
  }
  output_->append(bytes);
  offset_ += std::ssize(bytes);
  if (digest_) digest_->add(bytes);
  if (frames_read_ == FramesRead::later && file.name == file_name::kFrames &&
      (at + std::ssize(bytes)) / kUncacheEvery > at / kUncacheEvery) {
    // It starts the writing of what is new, and drops what has been written.
    ::posix_fadvise(os::Descriptor(path_of(file), O_RDONLY).get(), 0, 0, POSIX_FADV_DONTNEED);
  }
  if (at + std::ssize(bytes) < file.size) return;
  if (digest_) hashed_on_arrival_[file.name] = digest_->finish();
  digest_.reset();
  output_.reset();
}

std::optional<std::string> Upload::seal() {
  {
    const auto lock = lock_if_current();
    sealed_ = true;
  }
  for (const FileRef& file : files_) {
    if (file.size == 0) disk_.open(path_of(file), os::Readers::anyone);
    const auto known = hashed_on_arrival_.find(file.name);
    const Hash hash =
        known != hashed_on_arrival_.end() ? known->second : sha256_of_file(open(file.name));
    if (hash != file.sha256) return file.name;
  }
  return std::nullopt;
}

os::ReadableFile Upload::open(std::string_view name) const {
  return os::ReadableFile(path_of(require_file(files_, name)));
}

void Upload::commit_to(BlobStore& blobs) {
  std::map<fs::path, Hash> finished;
  for (const FileRef& file : files_) finished[path_of(file)] = file.sha256;
  try {
    blobs.commit_all(finished);
  } catch (const StoreUnavailable&) {
    throw;
  } catch (const std::exception&) {
    // After a failed sync the bytes may be in memory alone, and a second sync would not say so.
    discard();
    throw;
  }
}

bool Upload::has_files() const {
  return std::ranges::any_of(files_,
                             [&](const FileRef& file) { return fs::exists(path_of(file)); });
}

void Upload::discard() {
  for (const FileRef& file : files_) disk_.remove(path_of(file));
}

Uploads::Uploads(os::Disk& disk, fs::path folder, FramesRead frames_read)
    : disk_(disk), folder_(std::move(folder)), frames_read_(frames_read) {
  disk_.ensure_folder(folder_);
}

std::shared_ptr<Upload> Uploads::hold(const Parcel& parcel, const PublicKey& sender) {
  const fs::path stem = folder_ / fmt::format("{}-{}", parcel.manifest.hash(), sender);
  const std::scoped_lock lock(mutex_);
  std::erase_if(holds_, [](const auto& each) { return each.second.expired(); });
  if (const auto earlier = holds_[stem].lock()) {
    const std::scoped_lock earlier_lock(earlier->mutex_);
    if (earlier->sealed_) return nullptr;
    earlier->superseded_ = true;
  }
  auto upload = std::make_shared<Upload>(disk_, stem, parcel.files(), frames_read_);
  auto& begun = begun_[parcel.ticket->id];
  if (!std::ranges::contains(begun, stem, &Begun::stem)) {
    if (begun.size() == kMaxUploadsOfTicket) {
      if (holds_.contains(begun.front().stem)) return nullptr;
      for (const fs::path& file : begun.front().files) disk_.remove(file);
      begun.erase(begun.begin());
    }
    begun.push_back({.stem = stem});
    for (const FileRef& file : parcel.files()) begun.back().files.push_back(upload->path_of(file));
  }
  holds_[stem] = upload;
  return upload;
}

std::int64_t Uploads::remove_abandoned() {
  const auto cutoff = fs::file_time_type::clock::now() - kAbandonedAfter;
  std::map<fs::path, std::vector<fs::path>> by_stem;
  for (const fs::path& file : fs::directory_iterator(folder_))
    by_stem[folder_ / file.stem()].push_back(file);
  const auto is_old = [&](const fs::path& file) {
    return fs::exists(file) && fs::last_write_time(file) < cutoff;
  };
  std::int64_t removed = 0;
  for (const auto& [stem, files] : by_stem) {
    const std::scoped_lock lock(mutex_);
    const auto hold = holds_.find(stem);
    if ((hold != holds_.end() && !hold->second.expired()) || !std::ranges::all_of(files, is_old))
      continue;
    for (const fs::path& file : files) disk_.remove(file);
    ++removed;
  }
  const std::scoped_lock lock(mutex_);
  std::erase_if(begun_, [&](const auto& each) {
    return std::ranges::none_of(each.second,
                                [&](const Begun& begun) { return by_stem.contains(begun.stem); });
  });
  return removed;
}

}  // namespace foldpost
