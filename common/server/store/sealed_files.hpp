#pragma once

// The claims of sealed results on their files. They outlast all else of a ticket, so each is cut to
// 12 bytes, and a few dozen share a row. Two hashes that begin alike can only keep a file too long.

#include "common/records/records.hpp"
#include "common/server/database/transaction.hpp"

#include <set>

namespace foldpost::sealed_files {

struct Claim {
  Hash hash;
  TicketId owner;
};

void add(Transaction& tx, const std::vector<Claim>& claims);
/// False if there was none.
bool remove(Transaction& tx, const Hash& hash, std::string_view owner);
/// Those of `files` that the ticket has a claim on.
std::vector<FileRef> held_by(Transaction& tx, const TicketId& owner, std::vector<FileRef> files);

/// How the hashes of the claimed files begin, for all whose first byte is `part`.
std::set<std::string> beginnings(Transaction& tx, int part);
std::string beginning_of(const Hash& hash);

}  // namespace foldpost::sealed_files
