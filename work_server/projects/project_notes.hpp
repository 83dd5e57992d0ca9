#pragma once

// What each project is for goes in the journal, so that every server shows it.

#include "common/server/journal/journal.hpp"
#include "common/server/peers/identity.hpp"

namespace foldpost {

/// Unless the journal says the same already, or it is a debug project.
void publish_project_note(Transaction& tx, const Identity& self, Journal& journal,
                          const ProjectId& project, Time now);
/// Of the projects that have none.
void publish_project_notes(Transaction& tx, const Identity& self, Journal& journal);

}  // namespace foldpost
