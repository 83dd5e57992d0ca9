#pragma once

// The names that the aliases in tickets and teams stand for. An erased donor has none.

#include "common/records/records.hpp"
#include "common/server/database/transaction.hpp"

namespace foldpost::donor_names {

/// A name as a record has it.
struct SignedName {
  PublicKey donor;
  std::string name;
};

void add(Transaction& tx, const std::vector<DonorName>& names);
/// The name that came beside a record, if the record's alias is for it.
std::optional<DonorName> brought_by(const Envelope& record);
/// Puts their names beside those of `records` that have an alias.
void attach(Transaction& tx, std::span<Envelope> records);
/// Leaves out those that are unknown.
std::vector<DonorName> find(Transaction& tx, const std::vector<std::string>& aliases);
bool has_any_of(Transaction& tx, const PublicKey& donor);
void erase(Transaction& tx, const PublicKey& donor);

/// As their donors gave them. One that is erased or unknown is kHiddenName.
std::vector<std::string> resolve(Transaction& tx, const std::vector<SignedName>& names);
std::string resolve(Transaction& tx, const PublicKey& donor, const std::string& name);

/// Donors whose names have come later than their credit.
std::vector<PublicKey> renamed(Transaction& tx);
std::vector<PublicKey> take_renamed(Transaction& tx);
void note_renamed(Transaction& tx, const PublicKey& donor);

}  // namespace foldpost::donor_names
