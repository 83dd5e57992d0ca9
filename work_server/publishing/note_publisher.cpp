#include "work_server/publishing/note_publisher.hpp"

#include <spdlog/spdlog.h>

#include "common/server/journal/registers.hpp"
#include "common/server/journal/returned_tickets.hpp"
#include "common/server/store/removed_projects.hpp"
#include "work_server/projects/projects.hpp"
#include "work_server/publishing/molecule_picture.hpp"
#include "work_server/publishing/note_contents.hpp"

namespace foldpost {
namespace {

constexpr Duration kLookForNewsEvery = 1s;
/// A status reads all of a project's trajectories, so this keeps the cost to 1% of a core.
constexpr int kRestForEachLook = 100;
constexpr Duration kLongestRest = 10min;
/// Solvent comes last in a file, and a picture leaves it out.
constexpr std::int64_t kMostPdbBytes = 16 * kMiB;

}  // namespace

void NotePublisher::run(const std::stop_token& stop) {
  for (std::string trouble; !stop.stop_requested(); os::pause_for(kLookForNewsEvery, stop)) {
    try {
      if (parts_.peers.agree_that_we_lack_nothing()) publish_those_due(stop);
      trouble.clear();
    } catch (const std::exception& failure) {
      if (std::exchange(trouble, failure.what()) != failure.what())
        spdlog::warn("the projects' pages stand still: {}", trouble);
    }
  }
}

void NotePublisher::publish_those_due(const std::stop_token& stop) {
  const auto all = parts_.database.query_blocking(projects::needing_notes);
  for (const auto& [id, digest] : all) {
    const Instant now = parts_.clock.steady();
    Look& look = looks_[id];
    if (stop.stop_requested() || (digest == look.digest && now < look.next_at)) continue;
    // If this one throws, the others get their turns first.
    look = {.digest = digest, .next_at = now + (2 * kLookForNewsEvery)};
    look.next_at = now + std::min(publish(id) * kRestForEachLook * std::ssize(all), kLongestRest);
  }
}

Duration NotePublisher::publish(const ProjectId& id) {
  const Instant began = parts_.clock.steady();
  ProjectNote before;
  ProjectNote note;
  std::optional<RunSpec> first_run;
  parts_.database.read_blocking([&](Transaction& tx) {
    const Time now = parts_.clock.now();
    before =
        registers::note(tx, id).value_or(ProjectNote{.project = id, .origin = parts_.self.name});
    if (removed_projects::has(tx, id)) {
      note = note_of_removal(before, projects::settings(tx, id).name, now);
    } else if (first_run = projects::run(tx, id, 0); first_run) {
      ProjectStatus status = parts_.read_status(tx, id);
      // A restored server is about to get its progress back.
      if (before.details && returned_tickets::count(tx) > 0)
        status.steps_done = std::max(status.steps_done, before.details->progress.steps_done);
      note = next_note(before, status, projects::added_at(tx, id),
                       projects::queue_of(tx, id).is_held, now);
    }
  });
  const Duration cost = parts_.clock.steady() - began;
  if (!note.details) return cost;
  const auto picture =
      first_run && !note.details->picture ? draw(first_run->topology) : std::nullopt;
  if (picture) note.details->picture = picture->hash();
  if (is_worth_publishing(note, before)) {
    const auto record = Signed<ProjectNote>::sign(note, parts_.self.key);
    parts_.database.transact_blocking([&](Transaction& tx) {
      if (picture) parts_.journal.append(tx, *picture);
      parts_.journal.append(tx, record.envelope());
    });
  }
  return cost;
}

std::optional<Envelope> NotePublisher::draw(const FileRef& topology) const {
  try {
    std::string buffer(std::min(topology.size, kMostPdbBytes), '\0');
    const auto pdb = parts_.blobs.open(topology.sha256).read(0, buffer);
    return Signed<ProjectPicture>::sign(picture_of_molecule(pdb), parts_.self.key).envelope();
  } catch (const Error& failure) {
    spdlog::debug("cannot draw a project's molecule yet: {}", failure.what());
    return std::nullopt;
  }
}

}  // namespace foldpost
