#include "work_server/project_notes.hpp"

#include "work_server/projects/projects.hpp"

namespace foldpost {

void publish_project_notes(Transaction& tx, Node& node) {
  for (const ProjectId& id : projects::lacking_notes(tx)) {
    const ProjectSettings settings = projects::settings(tx, id);
    const ProjectNote note{.project = id,
                           .origin = node.name(),
                           .description = settings.description,
                           .cause = settings.cause,
                           .noted_at = projects::added_at(tx, id)};
    node.journal.append(tx, Signed<ProjectNote>::sign(note, node.folder.key).envelope());
  }
}

}  // namespace foldpost
