#include "work_server/projects/project_notes.hpp"

#include "work_server/projects/projects.hpp"

namespace foldpost {

void publish_project_notes(Transaction& tx, const Identity& self, Journal& journal) {
  for (const ProjectId& id : projects::lacking_notes(tx)) {
    const ProjectSettings settings = projects::settings(tx, id);
    const ProjectNote note{.project = id,
                           .origin = self.name,
                           .description = settings.description,
                           .cause = settings.cause,
                           .noted_at = projects::added_at(tx, id)};
    journal.append(tx, Signed<ProjectNote>::sign(note, self.key).envelope());
  }
}

}  // namespace foldpost
