#include "core/run/wrap_up.hpp"

#include "core/engine/openmm_state.hpp"
#include "core/engine/simulation.hpp"
#include "core/run/checkpoint.hpp"

namespace foldpost::core {
namespace {

Energies energies_on_cpu(const WrapUpJob& job, const Checkpoint& checkpoint) {
  const Device cpu = find_device("cpu");
  Simulation simulation(load_model(job.inputs), cpu, {});
  simulation.context().setState(to_openmm(checkpoint.state));
  const OpenMM::State state = simulation.context().getState(OpenMM::State::Energy);
  return {.start_potential = checkpoint.bookmark.start_potential,
          .potential = state.getPotentialEnergy(),
          .kinetic = state.getKineticEnergy()};
}

}  // namespace

RunResult wrap_up(const WrapUpJob& job) {
  os::Disk& disk = os::real_disk();
  const auto saved = load_checkpoint(disk, job.folder);
  if (!saved) return {};
  const Bookmark& bookmark = saved->bookmark;
  for (const auto& [name, size] : bookmark.sizes())
    disk.open(job.folder / name, os::Readers::anyone)->truncate(size);
  write_result(disk, job.folder, *saved);
  return {.steps = saved->state.step - job.unit.first_step,
          .energies = bookmark.energies ? *bookmark.energies : energies_on_cpu(job, *saved),
          .seeds = bookmark.seeds,
          .engine = bookmark.engine.value_or("OpenMM")};
}

}  // namespace foldpost::core
