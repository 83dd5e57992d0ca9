#include "common/server/intake/uploads.hpp"

#include <fcntl.h>

#include "common/net/http_error.hpp"

namespace foldpost {
namespace {

constexpr std::int64_t kUncacheEvery = 2 * kMiB;
constexpr auto kOfferFile = "offer.json";
/// An honest host has one, and a collector another. A host must not fill the disk with manifests.
constexpr std::size_t kMaxUploadsOfTicket = 4;

bool is_untouched_since(const fs::path& folder, fs::file_time_type moment) {
  const auto is_older = [&](const fs::path& path) { return fs::last_write_time(path) < moment; };
  return is_older(folder) && (!fs::is_directory(folder) ||
                              std::ranges::all_of(fs::directory_iterator(folder), is_older));
}

}  // namespace

Upload::Upload(os::Disk& disk, fs::path folder, std::vector<FileRef> files, FramesRead frames_read)
    : disk_(disk),
      folder_(std::move(folder)),
      files_(std::move(files)),
      frames_read_(frames_read),
      offset_(find_offset()) {}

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
  try {
    for (const FileRef& file : files_) blobs.commit(path_of(file), file.sha256);
  } catch (const StoreUnavailable&) {
    throw;
  } catch (const std::exception&) {
    // After a failed sync the bytes may be in memory alone, and a second sync would not say so.
    restart();
    throw;
  }
}

void Upload::restart() {
  for (const FileRef& file : files_) disk_.remove(path_of(file));
}

void Upload::discard() {
  disk_.remove(folder_);
}

Uploads::Uploads(os::Disk& disk, fs::path folder, FramesRead frames_read)
    : disk_(disk), folder_(std::move(folder)), frames_read_(frames_read) {
  disk_.ensure_folder(folder_);
}

fs::path Uploads::folder_of(const Hash& manifest, const PublicKey& sender) const {
  return folder_ / fmt::format("{}-{}", manifest, sender);
}

std::shared_ptr<Upload> Uploads::hold(const Parcel& parcel, const PublicKey& sender,
                                      bool is_begun) {
  const fs::path folder = folder_of(parcel.manifest.hash(), sender);
  const std::scoped_lock lock(mutex_);
  std::erase_if(holds_, [](const auto& each) { return each.second.expired(); });
  if (const auto earlier = holds_[folder].lock()) {
    const std::scoped_lock earlier_lock(earlier->mutex_);
    if (earlier->sealed_) return nullptr;
    earlier->superseded_ = true;
  }
  if (is_begun ? !fs::exists(folder) : !offer_of(parcel.manifest.hash(), sender)) {
    auto& begun = begun_[parcel.ticket->id];
    std::erase(begun, folder);
    if (begun.size() == kMaxUploadsOfTicket) {
      if (holds_.contains(begun.front())) return nullptr;
      disk_.remove(begun.front());
      begun.erase(begun.begin());
    }
    begun.push_back(folder);
    disk_.remove(folder);
    disk_.create_folder(folder);
    Offer offer = parcel.offer();
    offer.ticket.donor_name.reset();  // An erasure would not reach it here.
    disk_.open(folder / kOfferFile, os::Readers::anyone)->append(encode(offer));
  }
  auto upload = std::make_shared<Upload>(disk_, folder, parcel.files(), frames_read_);
  holds_[folder] = upload;
  return upload;
}

std::int64_t Uploads::remove_abandoned() {
  const auto cutoff = fs::file_time_type::clock::now() - kAbandonedAfter;
  std::int64_t removed = 0;
  for (const fs::path& folder : fs::directory_iterator(folder_)) {
    const std::scoped_lock lock(mutex_);
    const auto hold = holds_.find(folder);
    if (hold != holds_.end() && !hold->second.expired()) continue;
    if (!fs::exists(folder) || !is_untouched_since(folder, cutoff)) continue;
    disk_.remove(folder);
    ++removed;
  }
  const std::scoped_lock lock(mutex_);
  std::erase_if(begun_, [](const auto& each) {
    return std::ranges::none_of(each.second, [](const fs::path& path) { return fs::exists(path); });
  });
  return removed;
}

std::optional<Offer> Uploads::offer_of(const Hash& manifest, const PublicKey& sender) const {
  // A power cut may have torn it.
  return os::try_read_json<Offer>(folder_of(manifest, sender) / kOfferFile);
}

}  // namespace foldpost
