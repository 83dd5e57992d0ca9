#pragma once

#include "common/server/journal/journal.hpp"
#include "common/server/peers/identity.hpp"

namespace foldpost {

/// Puts what each project is for in the journal, unless it is there, so that every server shows it.
void publish_project_notes(Transaction& tx, const Identity& self, Journal& journal);

}  // namespace foldpost
