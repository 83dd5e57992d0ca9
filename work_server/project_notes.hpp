#pragma once

#include "common/server/node.hpp"

namespace foldpost {

/// Puts what each project is for in the journal, unless it is there, so that every server shows it.
void publish_project_notes(Transaction& tx, Node& node);

}  // namespace foldpost
