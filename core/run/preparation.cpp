#include "core/run/preparation.hpp"

#include <openmm/OpenMMException.h>
#include <spdlog/spdlog.h>

#include <cmath>

#include "core/devices/gpu_memory.hpp"
#include "core/engine/diagnosis.hpp"
#include "core/engine/forces.hpp"
#include "core/engine/openmm_state.hpp"

namespace foldpost::core {
namespace {

constexpr Duration kSayWaitingEvery = 500ms;
/// The core before us gives its memory back just after it has left the device.
constexpr Duration kTimeToFreeMemory = 1s;

PreparedUnit put_on_device(const RunJob& job, const Device& device, Model model,
                           const Waiting& at_launch, os::Disk& disk) {
  PreparedUnit unit{
      .simulation = std::make_unique<TunedSimulation>(job, device, std::move(model), at_launch)};
  Simulation& simulation = unit.simulation->active();
  const auto saved = load_checkpoint(disk, job.folder);
  saved ? simulation.context().setState(to_openmm(saved->state))
        : simulation.start(job.unit, job.inputs);
  const OpenMM::State start = simulation.context().getState(kEvidence, false, groups_of(job.unit));
  unit.bookmark =
      saved ? saved->bookmark : Bookmark{.start_potential = energies_of(start, 0).potential};
  if (!unit.bookmark.start_force) {
    unit.bookmark.start_force = largest_force(*simulation.system(), start);
  }
  unit.bookmark.engine = device.engine(job.unit.precision);
  if (device.is_gpu()) simulation.compile_kernels();
  // OpenMM finds them at the first call, and frames need them.
  simulation.context().getMolecules();
  return unit;
}

void wait_for_turn(const Caller& caller) {
  while (!caller.wait_for_turn(kSayWaitingEvery)) {
    if (caller.wants_stop()) throw Error("it was stopped before its turn");
    caller.send({.stage = CoreStage::waiting_for_turn});
  }
}

}  // namespace

PreparedUnit prepare_unit(const RunJob& job, const Device& device, const Caller& caller,
                          os::Disk& disk) {
  const Waiting at_launch = Waiting::now();
  Model model = load_model(job.inputs);
  if (!job.waits_for_turn.value_or(false))
    return put_on_device(job, device, std::move(model), at_launch, disk);
  if (has_room_for_another(device.info, model.system->getNumParticles())) {
    try {
      PreparedUnit unit = put_on_device(job, device, std::exchange(model, {}), at_launch, disk);
      wait_for_turn(caller);
      return unit;
    } catch (const OpenMM::OpenMMException& failure) {
      spdlog::info("it cannot be set up beside the running unit: {}", diagnose(failure.what()));
      model = load_model(job.inputs);
    }
  } else {
    spdlog::info("the GPU has no room to set it up beside the running unit");
  }
  wait_for_turn(caller);
  os::pause_for(kTimeToFreeMemory, caller.stop());
  return put_on_device(job, device, std::move(model), at_launch, disk);
}

Energies energies_of(const OpenMM::State& state, double start_potential) {
  if (!std::isfinite(state.getPotentialEnergy() + state.getKineticEnergy())) {
    throw BadInput("{}: the energy is not finite", kUnstable);
  }
  return {.start_potential = start_potential,
          .potential = state.getPotentialEnergy(),
          .kinetic = state.getKineticEnergy()};
}

}  // namespace foldpost::core
