#include "common/server/store/file_owners.hpp"

#include <set>

namespace foldpost::file_owners {
namespace {

Hash bound_of(int part, char filler) {
  std::string bytes(Hash::kSize, filler);
  bytes.front() = static_cast<char>(part);
  return Hash::from_bytes(bytes);
}

/// The files with no owner, and the notes on any that have since gone or found one.
std::set<Hash> find_suspects(Transaction& tx, const BlobStore& blobs, int part) {
  const Hash low = bound_of(part, '\0');
  const Hash high = bound_of(part, '\xff');
  std::set<Hash> suspects(std::from_range, blobs.list(part));
  for (const Hash& hash :
       tx.column<Hash>("SELECT hash FROM file_owners WHERE hash BETWEEN $1 AND $2", low, high))
    suspects.erase(hash);
  const auto sealed = sealed_files::beginnings(tx, part);
  std::erase_if(suspects, [&](const Hash& hash) {
    return sealed.contains(sealed_files::beginning_of(hash));
  });
  suspects.insert_range(
      tx.column<Hash>("SELECT hash FROM orphans WHERE hash BETWEEN $1 AND $2", low, high));
  return suspects;
}

}  // namespace

bool is_owned(Transaction& tx, const Hash& hash) {
  return tx.value<bool>("SELECT is_owned($1)", hash);
}

void seal(Transaction& tx, const std::vector<sealed_files::Claim>& claims) {
  sealed_files::add(tx, tx.rows_as<sealed_files::Claim>(R"sql(
      DELETE FROM file_owners WHERE ctid = ANY (ARRAY(
        SELECT (SELECT ctid FROM file_owners WHERE (hash, owner) = (decode(its.hash, 'hex'), decode(its.owner, 'hex')))
        FROM json_to_recordset($1) AS its (hash text, owner text)))
      RETURNING hash, owner)sql",
                                                        claims));
}

bool lacks_sealed(Database& database, const BlobStore& blobs, int part) {
  auto absent =
      database.read_blocking([&](Transaction& tx) { return sealed_files::beginnings(tx, part); });
  if (absent.empty()) return false;
  for (const Hash& hash : blobs.list(part)) absent.erase(sealed_files::beginning_of(hash));
  return !absent.empty();
}

std::vector<Hash> hashes_after(Transaction& tx, const Hash& last) {
  return tx.column<Hash>(
      "SELECT DISTINCT hash FROM file_owners WHERE hash > $1 ORDER BY hash LIMIT 100", last);
}

std::vector<FileRef> find_absent(Database& database, const BlobStore& blobs, int part) {
  const auto owned = database.read_blocking([&](Transaction& tx) {
    return tx.column<Hash>("SELECT DISTINCT hash FROM file_owners WHERE hash BETWEEN $1 AND $2",
                           bound_of(part, '\0'), bound_of(part, '\xff'));
  });
  if (owned.empty()) return {};
  const std::set<Hash> listed(std::from_range, blobs.list(part));
  std::vector<FileRef> absent;
  for (const Hash& hash : owned) {
    if (!listed.contains(hash)) absent.push_back({.sha256 = hash});
  }
  return absent;
}

std::array<std::vector<Hash>, 2> first_and_last(Transaction& tx) {
  return {tx.column<Hash>("SELECT DISTINCT hash FROM file_owners ORDER BY hash LIMIT 10"),
          tx.column<Hash>("SELECT DISTINCT hash FROM file_owners ORDER BY hash DESC LIMIT 10")};
}

std::vector<FileRef> owned_by(Transaction& tx, const ProjectId& project) {
  std::vector<FileRef> files;
  for (const Hash& hash : tx.column<Hash>("SELECT hash FROM file_owners WHERE owner = $1", project))
    files.push_back({.sha256 = hash});
  return files;
}

void remove_unowned(Database& database, BlobStore& blobs, const std::vector<FileRef>& files) {
  // A removal that gets no answer keeps its files from being claimed for a long time.
  blobs.require_usable();
  std::optional<BlobStore::PendingRemoval> removal;
  database.transact_first_blocking([&](Transaction& tx) {
    std::vector<Hash> unowned;
    for (const FileRef& file : files) {
      if (!is_owned(tx, file.sha256)) unowned.push_back(file.sha256);
    }
    removal.emplace(blobs, std::move(unowned));
  });
  if (removal) removal->carry_out();
}

Sweep sweep_orphans(Database& database, BlobStore& blobs, int part, Time now, Duration grace) {
  Sweep sweep;
  const auto suspects =
      database.read_blocking([&](Transaction& tx) { return find_suspects(tx, blobs, part); });
  for (const Hash& hash : suspects) {
    blobs.require_usable();
    const bool is_there = blobs.has(hash);
    std::optional<BlobStore::PendingRemoval> removal;
    database.transact_first_blocking([&](Transaction& tx) {
      if (is_there && !is_owned(tx, hash)) {
        sweep.found +=
            tx.change("INSERT INTO orphans VALUES ($1, $2) ON CONFLICT DO NOTHING", hash, now);
        if (now - tx.value<Time>("SELECT since FROM orphans WHERE hash = $1", hash) < grace) return;
        removal.emplace(blobs, std::vector{hash});
        ++sweep.removed;
      }
      tx.execute("DELETE FROM orphans WHERE hash = $1", hash);
    });
    if (removal) removal->carry_out();
  }
  return sweep;
}

}  // namespace foldpost::file_owners
