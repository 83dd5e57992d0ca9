#include "common/server/journal/donor_names.hpp"

#include "common/records/teams.hpp"

namespace foldpost::donor_names {
namespace {

struct NameRow {
  std::string alias;
  PublicKey donor;
  NameSalt salt;
  std::string name;
};

/// All of a ticket that is read here, which is far quicker than reading the whole.
struct NameOnTicket {
  std::string name;
};

std::optional<std::string> alias_in(const Envelope& record) {
  if (record.holds<Ticket>()) return decode<NameOnTicket>(record.payload).name;
  return record.holds<Team>() ? record.peek<Team>().founder_name : std::nullopt;
}

}  // namespace

void add(Transaction& tx, const std::vector<DonorName>& names) {
  if (names.empty()) return;
  std::vector<NameRow> rows;
  rows.reserve(names.size());
  for (const DonorName& each : names)
    rows.emplace_back(each.alias(), each.donor, each.salt, each.name);
  tx.execute(R"sql(
      WITH added AS (
        INSERT INTO donor_names SELECT alias, decode(donor, 'hex'), decode(salt, 'hex'), name
        FROM json_to_recordset($1) AS given (alias text, donor text, salt text, name text)
        WHERE NOT is_erased(decode(donor, 'hex')) ON CONFLICT DO NOTHING RETURNING donor)
      INSERT INTO renamed_donors SELECT donor FROM added
      WHERE EXISTS (SELECT FROM donor_totals WHERE donor = added.donor OFFSET 0))sql",
             rows);
}

std::optional<DonorName> brought_by(const Envelope& record) {
  return record.donor_name && record.donor_name->alias() == alias_in(record) ? record.donor_name
                                                                             : std::nullopt;
}

void attach(Transaction& tx, std::span<Envelope> records) {
  std::multimap<std::string, Envelope*> by_alias;
  for (Envelope& record : records) {
    if (auto alias = alias_in(record)) by_alias.emplace(*std::move(alias), &record);
  }
  for (const DonorName& name : find(tx, {std::from_range, std::views::keys(by_alias)})) {
    const auto [first, last] = by_alias.equal_range(name.alias());
    for (auto each = first; each != last; ++each) each->second->donor_name = name;
  }
}

std::vector<DonorName> find(Transaction& tx, const std::vector<std::string>& aliases) {
  if (aliases.empty()) return {};
  return tx.rows_as<DonorName>(
      "SELECT donor, salt, name FROM donor_names"
      " WHERE alias = ANY (ARRAY(SELECT json_array_elements_text($1)))",
      aliases);
}

bool has_any_of(Transaction& tx, const PublicKey& donor) {
  return tx.value<bool>("SELECT EXISTS (SELECT FROM donor_names WHERE donor = $1)", donor);
}

void note_renamed(Transaction& tx, const PublicKey& donor) {
  tx.execute("INSERT INTO renamed_donors VALUES ($1)", donor);
}

void erase(Transaction& tx, const PublicKey& donor) {
  tx.execute("DELETE FROM donor_names WHERE donor = $1", donor);
}

std::vector<std::string> resolve(Transaction& tx, const std::vector<SignedName>& names) {
  if (names.empty()) return {};
  return tx.column<std::string>(
      "SELECT given_name(decode(donor, 'hex'), name)"
      " FROM ROWS FROM (json_to_recordset($1) AS (donor text, name text)) WITH ORDINALITY AS signed"
      " ORDER BY ordinality",
      names);
}

std::string resolve(Transaction& tx, const PublicKey& donor, const std::string& name) {
  return tx.value<std::string>("SELECT given_name($1, $2)", donor, name);
}

std::vector<PublicKey> renamed(Transaction& tx) {
  return tx.column<PublicKey>("SELECT donor FROM renamed_donors");
}

std::vector<PublicKey> take_renamed(Transaction& tx) {
  return tx.column<PublicKey>("DELETE FROM renamed_donors RETURNING donor");
}

}  // namespace foldpost::donor_names
