#pragma once

#include "common/server/store/blob_store.hpp"

namespace foldpost {

/// Files in a folder of this machine.
class FolderStore final : public BlobStore {
 public:
  FolderStore(os::Disk& disk, fs::path folder);
  /// Opens a store that exists, and makes no folder.
  explicit FolderStore(const fs::path& folder)
      : disk_(os::real_disk()), folder_(fs::absolute(folder)) {}

  void commit(const fs::path& finished, const Hash& hash) override;
  void commit_all(const std::map<fs::path, Hash>& finished) override;
  [[nodiscard]] std::vector<Hash> list(int part) const override;
  [[nodiscard]] std::optional<std::int64_t> size_of(const Hash& hash) const override;
  [[nodiscard]] std::optional<os::ReadableFile> find(const Hash& hash) const override;
  [[nodiscard]] fs::path lend(const Hash& hash, const fs::path& folder) const override;
  [[nodiscard]] bool is_empty() const {
    return std::ranges::all_of(std::views::iota(0, kParts),
                               [this](int part) { return list(part).empty(); });
  }
  [[nodiscard]] fs::path path_of(const Hash& hash) const { return folder_ / name_in_store(hash); }

 protected:
  void erase(const std::vector<Hash>& hashes) override;
  [[nodiscard]] std::string place_of(const Hash& hash) const override {
    return fmt::format("{}", path_of(hash));
  }

 private:
  os::Disk& disk_;
  fs::path folder_;
};

}  // namespace foldpost
