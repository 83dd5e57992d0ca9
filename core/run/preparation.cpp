#include "core/run/preparation.hpp"

#include <openmm/OpenMMException.h>
#include <spdlog/spdlog.h>

#include <cmath>

#include "core/devices/gpu_memory.hpp"
#include "core/engine/diagnosis.hpp"
#include "core/engine/forces.hpp"
#include "core/engine/openmm_state.hpp"
#include "core/run/stretches.hpp"

namespace foldpost::core {
namespace {

constexpr Duration kSayWaitingEvery = 500ms;
/// The core before us gives its memory back just after it has left the device.
constexpr Duration kTimeToFreeMemory = 1s;

PreparedUnit put_on_device(const RunJob& job, const Device& device, Model model,
                           const std::optional<Checkpoint>& saved, const Stretch* replayed,
                           const Waiting& at_launch) {
  PreparedUnit unit{.simulation = std::make_unique<TunedSimulation>(job, device, std::move(model),
                                                                    at_launch, replayed),
                    .resumed_from = saved ? std::optional(saved->state) : std::nullopt};
  Simulation& simulation = unit.simulation->active();
  saved ? simulation.context().setState(to_openmm(saved->state))
        : simulation.start(job.unit, job.inputs);
  const OpenMM::State start = warm_up(simulation, job.unit, device);
  unit.bookmark =
      saved ? saved->bookmark : Bookmark{.start_potential = energies_of(start, 0).potential};
  if (!unit.bookmark.start_force) {
    unit.bookmark.start_force = largest_force(*simulation.system(), start);
  }
  unit.bookmark.engine = device.engine(job.unit.precision);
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
  auto saved = load_checkpoint(disk, job.folder);
  // Its velocities may have come from a seed that the first stretch would not have.
  if (saved && saved->state.step == job.unit.first_step) saved.reset();
  const Stretch* replayed = replayed_at(job.unit, saved ? saved->state.step : job.unit.first_step);
  Model model = load_model(job.inputs, seed_for(replayed));
  if (!job.waits_for_turn.value_or(false))
    return put_on_device(job, device, std::move(model), saved, replayed, at_launch);
  if (has_room_for_another(device.info, model.system->getNumParticles())) {
    try {
      PreparedUnit unit =
          put_on_device(job, device, std::exchange(model, {}), saved, replayed, at_launch);
      wait_for_turn(caller);
      return unit;
    } catch (const OpenMM::OpenMMException& failure) {
      spdlog::info("it cannot be set up beside the running unit: {}", diagnose(failure.what()));
      model = load_model(job.inputs, seed_for(replayed));
    }
  } else {
    spdlog::info("the GPU has no room to set it up beside the running unit");
  }
  wait_for_turn(caller);
  os::pause_for(kTimeToFreeMemory, caller.stop());
  return put_on_device(job, device, std::move(model), saved, replayed, at_launch);
}

OpenMM::State warm_up(Simulation& simulation, const Unit& unit, const Device& device) {
  OpenMM::State start = simulation.context().getState(kEvidence, false, groups_of(unit));
  if (device.is_gpu()) simulation.compile_kernels();
  return start;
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
