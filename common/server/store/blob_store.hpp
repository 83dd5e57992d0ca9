#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <set>

#include "common/os/clock.hpp"
#include "common/os/disk.hpp"
#include "common/records/records.hpp"

namespace foldpost {

class StoreUnavailable : public Error {
 public:
  using Error::Error;
};

/// Whole files, by their SHA-256. Nothing outside knows where they lie. Any thread may call it, and
/// every call blocks. A store that cannot be reached throws: it never says that a file is missing.
class BlobStore {
 public:
  virtual ~BlobStore() = default;

  /// Stores the file at `finished`, whose hash the caller has checked, and may take it over.
  /// Durable on return.
  virtual void commit(const fs::path& finished, const Hash& hash) = 0;
  virtual void commit_all(const std::map<fs::path, Hash>& finished) {
    for (const auto& [path, hash] : finished) commit(path, hash);
  }
  /// Only for files that have no owner, and can get none: see file_owners.hpp.
  void remove(const std::vector<Hash>& hashes);

  /// While it lives, its files count as removed, so no writer claims them.
  class PendingRemoval {
   public:
    PendingRemoval(BlobStore& store, std::vector<Hash> hashes);
    PendingRemoval(const PendingRemoval&) = delete;
    PendingRemoval& operator=(const PendingRemoval&) = delete;
    ~PendingRemoval();

    void carry_out() const { store_.remove(hashes_); }

   private:
    BlobStore& store_;
    std::vector<Hash> hashes_;
  };

  /// A file that was stored or seen after a mark was taken is still there, unless this process has
  /// removed it since. So a writer can claim it without waiting for the store.
  using Mark = std::int64_t;
  [[nodiscard]] Mark mark() const;
  [[nodiscard]] bool may_have_removed(const std::vector<FileRef>& files, Mark since) const;

  /// The store is listed in parts, by the first byte of the hash.
  static constexpr int kParts = 256;
  [[nodiscard]] virtual std::vector<Hash> list(int part) const = 0;
  /// Empty if it is missing.
  [[nodiscard]] virtual std::optional<std::int64_t> size_of(const Hash& hash) const = 0;
  [[nodiscard]] bool has(const Hash& hash) const { return size_of(hash).has_value(); }
  [[nodiscard]] bool has_all(const std::vector<FileRef>& files) const;
  /// Empty if it is missing.
  [[nodiscard]] virtual std::optional<os::ReadableFile> find(const Hash& hash) const = 0;
  /// Throws if it is missing.
  [[nodiscard]] os::ReadableFile open(const Hash& hash) const;
  /// Says where the core can read it. A store on another machine puts a copy in `folder`, named by
  /// its hash, unless one is there.
  [[nodiscard]] virtual fs::path lend(const Hash& hash, const fs::path& folder) const = 0;
  /// Reads the whole file, and says what is wrong with it.
  [[nodiscard]] std::optional<std::string> find_damage(const FileRef& file) const;
  /// Why a store on another machine cannot be used just now.
  [[nodiscard]] virtual std::optional<std::string> find_trouble() const { return std::nullopt; }
  void require_usable() const;
  /// A store on another machine says whose it is, and is in trouble until it does. Both throw if it
  /// is another server's.
  [[nodiscard]] virtual bool is_vacant() const { return false; }
  virtual void occupy() {}
  /// Calls to another machine fail from now on.
  virtual void hang_up() {}

 protected:
  /// Such as "ab/ab12...".
  static std::string name_in_store(const Hash& hash);
  /// Empty for a file that is not ours, and so not ours to copy or remove.
  static std::optional<Hash> hash_named(std::string_view name);

  virtual void erase(const std::vector<Hash>& hashes) = 0;
  /// For messages.
  [[nodiscard]] virtual std::string place_of(const Hash& hash) const = 0;

 private:
  void note_removed(const std::vector<Hash>& hashes);

  mutable std::mutex mutex_;
  Mark removals_ = 0;
  std::deque<Hash> last_removed_;
  std::multiset<Hash> pending_;
  /// A removal that got no answer may yet be carried out, until this time.
  std::map<Hash, Instant> in_doubt_;
};

}  // namespace foldpost
