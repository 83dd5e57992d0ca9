#include "work_server/projects/branching.hpp"

#include "common/science/state.hpp"
#include "work_server/projects/projects.hpp"
#include "work_server/projects/trajectories.hpp"

namespace foldpost {

/// The same state, at step 0 and time 0, where every trajectory begins.
FileRef Brancher::store_as_start(const FileRef& end, std::int64_t atoms) const {
  std::string bytes;
  blobs.open(end.sha256).for_each_piece([&](std::string_view piece) { bytes += piece; });
  if (sha256(bytes) != end.sha256) throw Error("the state {} does not match its hash", end.sha256);
  State state = decode_state(bytes, atoms);
  state.step = 0;
  state.time = 0;
  bytes = encode_state(state);
  const FileRef start{
      .name = file_name::kState, .sha256 = sha256(bytes), .size = std::ssize(bytes)};
  const os::ScratchFolder scratch(scratch_folder);
  disk.open(scratch.path() / start.name, os::Readers::anyone)->append(bytes);
  blobs.commit(scratch.path() / start.name, start.sha256);
  return start;
}

RunSpec Brancher::branch_from(Transaction& tx, const ProjectId& project,
                              const UnitPlace& from) const {
  const std::string place = fmt::format("{}/{}/{}", from.run, from.clone, from.gen);
  const auto units = trajectories::units_from(tx, project, from.run, from.clone, from.gen, 1);
  auto run = projects::run(tx, project, from.run);
  if (!run || units.empty() || units.front().gen != from.gen) {
    throw BadInput(
        "no unit has come back for {} (run/clone/gen, each from 0): 'foldpost project "
        "trajectories' shows how far each has got",
        place);
  }
  const UsedUnit& unit = units.front();
  if (std::ranges::contains(unit.archived, file_name::kState)) {
    throw BadInput(
        "the state of {} has been archived: give add-runs a folder with its exported XML", place);
  }
  for (FileRef& input : run->inputs) {
    if (input.name == file_name::kState)
      input = store_as_start(require_file(unit.manifest.files, input.name), run->facts.atoms);
  }
  run->facts.start_energy = unit.manifest.energies.value_or(Energies()).potential;
  run->facts.parent = {.run = from.run,
                       .clone = from.clone,
                       .gen = from.gen,
                       .step = unit.first_step + unit.manifest.steps,
                       .ticket = unit.manifest.ticket};
  return *std::move(run);
}

}  // namespace foldpost
