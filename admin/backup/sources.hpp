#pragma once

// Where a backup or a restore reads from.

#include "common/protocol/upkeep_messages.hpp"
#include "common/server/folder/server_folder.hpp"
#include "common/server/store/blob_store.hpp"

namespace foldpost {

class FileSource {
 public:
  virtual ~FileSource() = default;

  virtual std::vector<Hash> list(int part) = 0;
  /// False if the file has gone since it was listed.
  virtual bool copy(const Hash& hash, os::AppendFile& to) = 0;
};

class StoredFiles final : public FileSource {
 public:
  explicit StoredFiles(std::unique_ptr<BlobStore> blobs) : blobs_(std::move(blobs)) {}

  std::vector<Hash> list(int part) override { return blobs_->list(part); }
  bool copy(const Hash& hash, os::AppendFile& to) override;

 private:
  std::unique_ptr<BlobStore> blobs_;
};

/// The server that is backed up: its folder, running or not, or its staff API.
class BackupSource {
 public:
  static std::unique_ptr<BackupSource> of(const fs::path& server);
  virtual ~BackupSource() = default;

  [[nodiscard]] virtual std::string name() const = 0;
  [[nodiscard]] virtual Role role() const = 0;
  [[nodiscard]] virtual PublicKey root_key() const = 0;
  /// Writes the dump only if the journal continues the earlier backup's.
  virtual BackupStart dump(const BackupQuery& query, const fs::path& file) = 0;
  virtual FileSource& files() = 0;
  /// Tells a running work server that a backup has its results, so that its collectors drop their
  /// copies.
  virtual void report_end(const BackupEnd& end) = 0;
};

}  // namespace foldpost
