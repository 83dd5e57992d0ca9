#pragma once

// The files that have an owner, and that the store lacks or has damaged.

#include "common/records/records.hpp"
#include "common/server/database/transaction.hpp"

namespace foldpost::missing_files {

/// Only those that have an owner.
void add(Transaction& tx, const std::vector<FileRef>& files, Time now);
void remove(Transaction& tx, const std::vector<FileRef>& files);
void remove_unowned(Transaction& tx);
void put_off(Transaction& tx, const Hash& hash, Time until);

struct Missing {
  Hash hash;
  Time since;
};
std::vector<Missing> due(Transaction& tx, Time now);
/// When it was found missing, if it is.
std::optional<Time> since(Transaction& tx, const Hash& hash);
bool has_any_of(Transaction& tx, const std::vector<FileRef>& files);
std::int64_t count(Transaction& tx);
/// One of those that have been searched for in vain.
std::optional<Hash> find_unhealed(Transaction& tx);

}  // namespace foldpost::missing_files
