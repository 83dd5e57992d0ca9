#include "common/server/database/migrate.hpp"

#include <spdlog/spdlog.h>

#include "schema/migrations.hpp"

namespace foldpost {
namespace {

std::int64_t migrate(Transaction& tx) {
  tx.run_script("CREATE TABLE IF NOT EXISTS schema_versions (version bigint PRIMARY KEY)");
  const auto scripts = migrations();
  auto found = tx.value<std::int64_t>("SELECT coalesce(max(version), 0) FROM schema_versions");
  if (found > std::ssize(scripts)) {
    throw Error(
        "the database has schema version {}, and this release knows only {}: run the newer "
        "release that last used it",
        found, scripts.size());
  }
  for (std::int64_t version = 1; version <= std::ssize(scripts); ++version) {
    if (tx.change("INSERT INTO schema_versions VALUES ($1) ON CONFLICT DO NOTHING", version) > 0) {
      spdlog::info("migrating the database to schema version {}", version);
      tx.run_script(scripts[version - 1]);
      found = std::min(found, version - 1);
    }
  }
  return found;
}

}  // namespace

bool is_empty_database(Transaction& tx) {
  return tx.value<bool>("SELECT to_regclass('schema_versions') IS NULL");
}

std::int64_t database_bytes(Transaction& tx) {
  return tx.value<std::int64_t>("SELECT pg_database_size(current_database())");
}

void make_commit_reach_standby(Transaction& tx) {
  tx.execute("UPDATE identity SET only_row = true");
}

void require_own_database(Transaction& tx, const std::string& server, const PublicKey& root_key) {
  if (tx.value<bool>("SELECT to_regclass('identity') IS NULL")) return;
  for (const auto& [owner, network] :
       tx.rows<std::string, PublicKey>("SELECT server, root_key FROM identity")) {
    if (owner == server && network == root_key) continue;
    throw Error("the database belongs to the server {}{}: every server needs a database of its own",
                owner, network == root_key ? "" : " of another network");
  }
}

std::int64_t prepare_database(Transaction& tx, const std::string& server,
                              const PublicKey& root_key) {
  const std::int64_t version_found = migrate(tx);
  tx.execute("INSERT INTO identity (server, root_key) VALUES ($1, $2) ON CONFLICT DO NOTHING",
             server, root_key);
  require_own_database(tx, server, root_key);
  if (!tx.value<bool>("SELECT current_setting('fsync')::boolean")) {
    spdlog::warn(
        "PostgreSQL has fsync off, so a power cut can lose results that have receipts: turn it on");
  }
  return version_found;
}

}  // namespace foldpost
