#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "common/delivery/handover.hpp"
#include "common/server/store/blob_store.hpp"

namespace foldpost {

/// Frames that will not be read soon go to disk as they come, and leave the memory to the database.
enum class FramesRead : std::uint8_t { soon, later };

/// One sender's hold on one partial upload. A newer hold ends it: the sender has given up on a
/// connection that only looks alive from here. Every call blocks.
class Upload {
 public:
  /// Its files' paths begin with `stem`.
  Upload(os::Disk& disk, fs::path stem, std::vector<FileRef> files, FramesRead frames_read);

  /// How much of the stream is here.
  [[nodiscard]] std::int64_t offset() const { return offset_; }
  void append(std::string_view bytes);

  /// Shuts out any newer hold, so that nothing changes between the hashing and the commit. Gives
  /// the name of a file whose hash is wrong.
  std::optional<std::string> seal();
  [[nodiscard]] os::ReadableFile open(std::string_view name) const;
  /// A folder takes the files over, and S3 does not.
  void commit_to(BlobStore& blobs);
  [[nodiscard]] bool has_files() const;

  void discard();

 private:
  friend class Uploads;

  [[nodiscard]] fs::path path_of(const FileRef& file) const;
  [[nodiscard]] std::int64_t find_offset() const;
  void append_to(const FileRef& file, std::int64_t at, std::string_view bytes);
  [[nodiscard]] std::unique_lock<std::mutex> lock_if_current();

  os::Disk& disk_;
  fs::path stem_;
  std::vector<FileRef> files_;
  FramesRead frames_read_;
  std::int64_t offset_;
  /// The file that is being written, and its hash so far if this hold saw its start.
  std::unique_ptr<os::AppendFile> output_;
  std::optional<Digest> digest_;
  /// By name. Any other file is read again.
  std::map<std::string, Hash> hashed_on_arrival_;
  std::mutex mutex_;
  bool superseded_ = false;
  bool sealed_ = false;
};

/// Results that are part of the way here. They outlast a restart, but are scratch: nothing is
/// synced, and the hashes catch what a power cut did. Any thread may call it, and every call
/// blocks.
class Uploads {
 public:
  static constexpr Duration kAbandonedAfter = 24h;

  Uploads(os::Disk& disk, fs::path folder, FramesRead frames_read);

  /// Null while an earlier hold is sealed, or the ticket has too many uploads under way.
  std::shared_ptr<Upload> hold(const Parcel& parcel, const PublicKey& sender);
  /// Gives their number.
  std::int64_t remove_abandoned();

 private:
  struct Begun {
    fs::path stem;
    std::vector<fs::path> files;
  };

  os::Disk& disk_;
  fs::path folder_;
  FramesRead frames_read_;
  std::mutex mutex_;
  std::map<fs::path, std::weak_ptr<Upload>> holds_;
  /// Oldest first, since this process started.
  std::map<TicketId, std::vector<Begun>> begun_;
};

}  // namespace foldpost
