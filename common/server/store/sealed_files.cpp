#include "common/server/store/sealed_files.hpp"

#include <ranges>

namespace foldpost::sealed_files {
namespace {

constexpr std::size_t kHashBytes = 8;
constexpr std::size_t kOwnerBytes = 4;
/// Each new claim rewrites its row, and shorter rows spend more on headers.
constexpr std::size_t kMostInRow = 48;

using Keys = std::set<std::string>;

/// Every result without frames has the empty file, so one claim stands for them all, for good.
bool is_empty_file(const Hash& hash) {
  static const Hash of_nothing = sha256("");
  return hash == of_nothing;
}

std::string key_of(const Hash& hash, std::string_view owner) {
  return beginning_of(hash).append(is_empty_file(hash) ? std::string(kOwnerBytes, '\0')
                                                       : owner.substr(0, kOwnerBytes));
}

Keys keys_in(std::string_view claims) {
  Keys keys;
  for (const auto key : claims | std::views::chunk(kHashBytes + kOwnerBytes))
    keys.emplace(std::from_range, key);
  return keys;
}

struct Leaf {
  std::string first;
  Keys keys;
  /// Where the next one begins.
  std::optional<std::string> end;
};

Leaf leaf_for(Transaction& tx, const std::string& key) {
  auto [first, claims, end] = tx.rows<std::string, std::string, std::optional<std::string>>(
                                    R"sql(
      SELECT first, claims, (SELECT first FROM sealed_files WHERE first > $1 ORDER BY first LIMIT 1) AS next
      FROM sealed_files WHERE first <= $1 ORDER BY first DESC LIMIT 1)sql",
                                    Binary{key})
                                  .at(0);
  return {.first = std::move(first), .keys = keys_in(claims), .end = std::move(end)};
}

/// In several rows if it has grown too long. All the claims on one file stay together.
void save_leaf(Transaction& tx, const Leaf& leaf) {
  const std::size_t rows = (leaf.keys.size() / (kMostInRow + 1)) + 1;
  const std::size_t bytes_in_row = ((leaf.keys.size() / rows) + 1) * (kHashBytes + kOwnerBytes);
  std::map<std::string, std::string> claims{{leaf.first, ""}};
  std::string last_hash;
  for (const std::string& key : leaf.keys) {
    const bool is_new_file =
        std::exchange(last_hash, key.substr(0, kHashBytes)) != key.substr(0, kHashBytes);
    if (is_new_file && claims.rbegin()->second.size() >= bytes_in_row) claims[last_hash];
    claims.rbegin()->second += key;
  }
  for (const auto& [first, bytes] : claims) {
    tx.execute(
        "INSERT INTO sealed_files VALUES ($1, $2) ON CONFLICT (first) DO UPDATE SET claims = $2",
        Binary{first}, Binary{bytes});
  }
}

}  // namespace

std::string beginning_of(const Hash& hash) {
  return std::string(hash.bytes().substr(0, kHashBytes));
}

void add(Transaction& tx, const std::vector<Claim>& claims) {
  Keys left;
  for (const auto& [hash, owner] : claims) left.insert(key_of(hash, owner.bytes()));
  while (!left.empty()) {
    Leaf leaf = leaf_for(tx, *left.begin());
    const auto end = leaf.end ? left.lower_bound(*leaf.end) : left.end();
    leaf.keys.insert(left.begin(), end);
    left.erase(left.begin(), end);
    save_leaf(tx, leaf);
  }
}

bool remove(Transaction& tx, const Hash& hash, std::string_view owner) {
  const std::string key = key_of(hash, owner);
  Leaf leaf = leaf_for(tx, key);
  if (is_empty_file(hash) || leaf.keys.erase(key) == 0) return false;
  save_leaf(tx, leaf);
  return true;
}

std::vector<FileRef> held_by(Transaction& tx, const TicketId& owner, std::vector<FileRef> files) {
  std::erase_if(files, [&](const FileRef& file) {
    const std::string key = key_of(file.sha256, owner.bytes());
    return !leaf_for(tx, key).keys.contains(key);
  });
  return files;
}

std::set<std::string> beginnings(Transaction& tx, int part) {
  const std::string low(1, static_cast<char>(part));
  std::set<std::string> found;
  for (const std::string& claims :
       tx.column<std::string>("SELECT claims FROM sealed_files"
                              " WHERE first BETWEEN (SELECT first FROM sealed_files WHERE first <= "
                              "$1 ORDER BY first DESC LIMIT 1) AND $2",
                              Binary{low}, Binary{low + std::string(kHashBytes, '\xff')})) {
    for (const std::string& key : keys_in(claims)) {
      if (key.starts_with(low)) found.insert(key.substr(0, kHashBytes));
    }
  }
  return found;
}

}  // namespace foldpost::sealed_files
