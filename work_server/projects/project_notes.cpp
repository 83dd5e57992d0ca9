#include "work_server/projects/project_notes.hpp"

#include "common/server/journal/registers.hpp"
#include "work_server/projects/projects.hpp"

namespace foldpost {

void publish_project_note(Transaction& tx, const Identity& self, Journal& journal,
                          const ProjectId& project, Time now) {
  const ProjectSettings settings = projects::settings(tx, project);
  const ProjectNote before = registers::note(tx, project).value_or(ProjectNote());
  if (settings.debug.value_or(false) ||
      (settings.description == before.description && settings.cause == before.cause))
    return;
  const ProjectNote note{.project = project,
                         .origin = self.name,
                         .description = settings.description,
                         .cause = settings.cause,
                         .noted_at = std::max<Time>(now, before.noted_at + 1ms)};
  journal.append(tx, Signed<ProjectNote>::sign(note, self.key).envelope());
}

void publish_project_notes(Transaction& tx, const Identity& self, Journal& journal) {
  for (const ProjectId& id : projects::lacking_notes(tx))
    publish_project_note(tx, self, journal, id, projects::added_at(tx, id));
}

}  // namespace foldpost
