#pragma once

// What a project's note says, and when another is worth signing. No I/O.

#include "common/protocol/staff_messages.hpp"
#include "common/records/project_note.hpp"

namespace foldpost {

/// The note that follows `before`, with the same origin and picture.
ProjectNote next_note(const ProjectNote& before, const ProjectStatus& status, Time added_at,
                      bool is_held, Time now);
ProjectNote note_of_removal(const ProjectNote& before, const std::string& name, Time now);

/// Every server keeps every note, so figures that drift count only once they have moved enough.
bool is_worth_publishing(const ProjectNote& note, const ProjectNote& before);

}  // namespace foldpost
