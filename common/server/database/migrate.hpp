#pragma once

#include "common/crypto/keys.hpp"
#include "common/server/database/transaction.hpp"

namespace foldpost {

/// Brings the schema up to date, and marks the database as this server's. Throws if the schema is
/// newer than this release knows, or if the database is another server's.
/// Gives the schema version that it found.
std::int64_t prepare_database(Transaction& tx, const std::string& server,
                              const PublicKey& root_key);
/// Throws if it is another server's. An empty one is anybody's.
void require_own_database(Transaction& tx, const std::string& server, const PublicKey& root_key);

bool is_empty_database(Transaction& tx);
std::int64_t database_bytes(Transaction& tx);
/// Only a transaction that writes waits for a synchronous standby to have all earlier commits.
void make_commit_reach_standby(Transaction& tx);

}  // namespace foldpost
