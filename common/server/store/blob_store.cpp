#include "common/server/store/blob_store.hpp"

namespace foldpost {
namespace {

/// S3 refuses a request that was signed longer ago.
constexpr Duration kRemovalInDoubtFor = 15min;

}  // namespace

void BlobStore::remove(const std::vector<Hash>& hashes) {
  if (hashes.empty()) return;
  try {
    erase(hashes);
  } catch (const StoreUnavailable&) {
    const Instant now = os::real_clock().steady();
    const std::scoped_lock lock(mutex_);
    std::erase_if(in_doubt_, [&](const auto& entry) { return entry.second < now; });
    for (const Hash& hash : hashes) in_doubt_[hash] = now + kRemovalInDoubtFor;
    throw;
  } catch (const std::exception&) {
    note_removed(hashes);
    throw;
  }
  note_removed(hashes);
}

BlobStore::PendingRemoval::PendingRemoval(BlobStore& store, std::vector<Hash> hashes)
    : store_(store), hashes_(std::move(hashes)) {
  const std::scoped_lock lock(store_.mutex_);
  store_.pending_.insert_range(hashes_);
}

BlobStore::PendingRemoval::~PendingRemoval() {
  const std::scoped_lock lock(store_.mutex_);
  for (const Hash& hash : hashes_) store_.pending_.erase(store_.pending_.find(hash));
}

void BlobStore::note_removed(const std::vector<Hash>& hashes) {
  constexpr std::size_t kMostRemembered = 10'000;
  const std::scoped_lock lock(mutex_);
  removals_ += std::ssize(hashes);
  for (const Hash& hash : hashes) last_removed_.push_front(hash);
  last_removed_.resize(std::min(last_removed_.size(), kMostRemembered));
}

BlobStore::Mark BlobStore::mark() const {
  const std::scoped_lock lock(mutex_);
  return removals_;
}

bool BlobStore::may_have_removed(const std::vector<FileRef>& files, Mark since) const {
  const std::scoped_lock lock(mutex_);
  const auto is_in_doubt = [&](const FileRef& file) {
    return pending_.contains(file.sha256) ||
           (in_doubt_.contains(file.sha256) &&
            os::real_clock().steady() < in_doubt_.at(file.sha256));
  };
  if (removals_ - since > std::ssize(last_removed_) || std::ranges::any_of(files, is_in_doubt))
    return true;
  return std::ranges::any_of(
      last_removed_ | std::views::take(removals_ - since),
      [&](const Hash& hash) { return std::ranges::contains(files, hash, &FileRef::sha256); });
}

void BlobStore::require_usable() const {
  if (const auto trouble = find_trouble()) throw StoreUnavailable("{}", *trouble);
}

bool BlobStore::has_all(const std::vector<FileRef>& files) const {
  return std::ranges::all_of(files, [this](const FileRef& file) { return has(file.sha256); });
}

os::ReadableFile BlobStore::open(const Hash& hash) const {
  auto file = find(hash);
  if (!file) throw Error("the file {} is missing", place_of(hash));
  return *std::move(file);
}

std::optional<std::string> BlobStore::find_damage(const FileRef& file) const {
  const auto found = find(file.sha256);
  if (found && sha256_of_file(*found) == file.sha256) return std::nullopt;
  return fmt::format("its {} file, {}, {}", file.name, place_of(file.sha256),
                     found ? "does not match its hash" : "is missing");
}

std::string BlobStore::name_in_store(const Hash& hash) {
  return fmt::format("{0:.2}/{0}", hash.hex());
}

std::optional<Hash> BlobStore::hash_named(std::string_view name) {
  try {
    const Hash hash = Hash::parse(name.substr(name.find('/') + 1));
    return name == name_in_store(hash) ? std::optional(hash) : std::nullopt;
  } catch (const BadInput&) {
    return std::nullopt;
  }
}

}  // namespace foldpost
