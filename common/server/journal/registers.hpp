#pragma once

// What the records about no ticket come to, in any order: teams, donors' flags and projects' notes.

#include "common/records/donor_flags.hpp"
#include "common/records/project_note.hpp"
#include "common/records/records.hpp"
#include "common/records/teams.hpp"
#include "common/server/database/transaction.hpp"

namespace foldpost::registers {

/// For a record that is in the journal. Ignores other types, and is safe to repeat.
void take(Transaction& tx, const Envelope& record);

std::optional<Team> team(Transaction& tx, std::int64_t number);
/// Without regard to case. Of several, the lowest number.
std::optional<Team> team_named(Transaction& tx, std::string_view name);
/// The ten that best match a number, or a part of a name.
std::vector<Team> teams_like(Transaction& tx, std::string_view text);
/// With their founders' names in place of the aliases.
void for_each_team(Transaction& tx, const std::function<void(Team)>& visit);
std::vector<std::int64_t> teams_led_by(Transaction& tx, const PublicKey& donor);
std::int64_t count_founded_by(Transaction& tx, const PublicKey& donor);

DonorFlags flags(Transaction& tx, const PublicKey& donor);
/// Leaves out the donors that have none.
std::map<PublicKey, DonorFlags> flags_of(Transaction& tx, const std::vector<PublicKey>& donors);
std::map<PublicKey, DonorFlags> all_flags(Transaction& tx);

std::optional<ProjectNote> note(Transaction& tx, const ProjectId& project);
std::vector<ProjectNote> all_notes(Transaction& tx);

/// The teams, donors and projects whose entries are not what the records say.
std::vector<std::string> find_wrong(Transaction& tx);

}  // namespace foldpost::registers
