#include "common/server/store/missing_files.hpp"

namespace foldpost::missing_files {

void add(Transaction& tx, const std::vector<FileRef>& files, Time now) {
  tx.execute(R"sql(
      INSERT INTO missing_files
      SELECT DISTINCT decode(file ->> 'sha256', 'hex'), $2::bigint FROM json_array_elements($1) AS listed (file)
      WHERE is_owned(decode(file ->> 'sha256', 'hex'))
      ON CONFLICT DO NOTHING)sql",
             files, now);
}

void remove(Transaction& tx, const std::vector<FileRef>& files) {
  for (const FileRef& file : files)
    tx.execute("DELETE FROM missing_files WHERE hash = $1", file.sha256);
}

void remove_unowned(Transaction& tx) {
  tx.execute("DELETE FROM missing_files WHERE NOT is_owned(hash)");
}

void put_off(Transaction& tx, const Hash& hash, Time until) {
  tx.execute("UPDATE missing_files SET not_before = $2 WHERE hash = $1", hash, until);
}

std::vector<Missing> due(Transaction& tx, Time now) {
  return tx.rows_as<Missing>(
      "SELECT hash, since FROM missing_files WHERE not_before <= $1 ORDER BY not_before LIMIT 100",
      now);
}

std::optional<Time> since(Transaction& tx, const Hash& hash) {
  return tx.find<Time>("SELECT since FROM missing_files WHERE hash = $1", hash);
}

bool has_any_of(Transaction& tx, const std::vector<FileRef>& files) {
  return std::ranges::any_of(
      files, [&](const FileRef& file) { return since(tx, file.sha256).has_value(); });
}

std::int64_t count(Transaction& tx) {
  return tx.value<std::int64_t>("SELECT count(*) FROM missing_files");
}

std::optional<Hash> find_unhealed(Transaction& tx) {
  return tx.find<Hash>("SELECT hash FROM missing_files WHERE not_before > 0 ORDER BY hash LIMIT 1");
}

}  // namespace foldpost::missing_files
