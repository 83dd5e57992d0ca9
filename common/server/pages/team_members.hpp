#pragma once

// What a team's page says of its members.

#include "common/server/pages/page.hpp"

namespace foldpost::web {

Headline members_headline(const stats::Roster& roster, Time now);
/// All of them, sorted as was asked; the newest; and those who have gone quiet.
std::vector<Table> member_tables(const stats::Standings& standings, const stats::TeamLine& team,
                                 const Asked& asked, Time now);

}  // namespace foldpost::web
