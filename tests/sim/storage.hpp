#pragma once

// What a simulated server keeps its files on. Power cuts are tested elsewhere, so nothing is
// synced.

#include "common/server/store/blob_store.hpp"

namespace foldpost::sim {

class UnsyncedDisk final : public os::Disk {
 public:
  std::unique_ptr<os::AppendFile> open(const fs::path& path, os::Readers readers) override {
    return os::real_disk().open(path, readers);
  }
  void create_folder(const fs::path& path) override { os::real_disk().create_folder(path); }
  void rename(const fs::path& from, const fs::path& to) override {
    os::real_disk().rename(from, to);
  }
  void remove(const fs::path& path) override { os::real_disk().remove(path); }
  void sync(const fs::path& /*path*/) override {}
  std::int64_t free_bytes(const fs::path& /*path*/) override { return is_full ? 0 : 100 * kGiB; }

  bool is_full = false;
};

class MemoryStore final : public BlobStore {
 public:
  void commit(const fs::path& finished, const Hash& hash) override {
    if (is_down) throw StoreUnavailable("the store is down");
    files[hash] = os::read_file(finished, kMiB);
  }
  [[nodiscard]] std::optional<std::int64_t> size_of(const Hash& hash) const override {
    return files.contains(hash) ? std::optional(std::ssize(files.at(hash))) : std::nullopt;
  }
  [[nodiscard]] std::vector<Hash> list(int /*part*/) const override { unused(); }
  [[nodiscard]] std::optional<os::ReadableFile> find(const Hash& /*hash*/) const override {
    unused();
  }
  [[nodiscard]] fs::path lend(const Hash& /*hash*/, const fs::path& /*folder*/) const override {
    unused();
  }
  /// As one stream.
  [[nodiscard]] std::string read(const std::vector<FileRef>& wanted) const {
    std::string bytes;
    for (const FileRef& file : wanted) bytes += files.at(file.sha256);
    return bytes;
  }

  std::map<Hash, std::string> files;
  bool is_down = false;

 protected:
  void erase(const std::vector<Hash>& /*hashes*/) override { unused(); }
  [[nodiscard]] std::string place_of(const Hash& hash) const override { return hash.hex(); }

 private:
  [[noreturn]] static void unused() { throw Error("intake only adds files to the store"); }
};

}  // namespace foldpost::sim
