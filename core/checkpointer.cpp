#include "core/checkpointer.hpp"

#include <openmm/OpenMMException.h>
#include <spdlog/spdlog.h>

#include "common/science/sanity.hpp"

namespace foldpost::core {
namespace {

/// Comparisons take at most a tenth of the time, however slow the CPU is at this system.
constexpr int kRestAfterComparison = 9;

std::shared_ptr<Witness> cpu_witness(const OpenMM::System& system, const Device& cpu) {
  try {
    return std::make_shared<Witness>(system, cpu);
  } catch (const OpenMM::OpenMMException& failure) {
    spdlog::warn("the CPU cannot check this system's forces: {}", failure.what());
    return nullptr;
  }
}

}  // namespace

Checkpointer::Checkpointer(const RunJob& job, const OpenMM::System& system, std::int64_t start_step,
                           bool on_gpu, os::Disk& disk, std::function<void()> sync_outputs)
    : job_(job),
      system_(system),
      disk_(disk),
      sync_outputs_(std::move(sync_outputs)),
      saved_step_(start_step) {
  if (!on_gpu) return;
  witness_ = std::async(std::launch::async, cpu_witness, std::cref(system), find_device("cpu"));
}

bool Checkpointer::is_idle(Duration patience) {
  if (!saving_.valid()) return true;
  if (saving_.wait_for(patience) != std::future_status::ready) return false;
  saved_step_ = saving_.get();
  return true;
}

void Checkpointer::begin(Checkpoint checkpoint, OpenMM::State evidence, std::int64_t step,
                         bool is_last) {
  saving_ = std::async(std::launch::async, [this, checkpoint = std::move(checkpoint),
                                            evidence = std::move(evidence), step, is_last] {
    check_state(checkpoint.state, step, job_.limits);
    check_forces(evidence,
                 force_limit(job_.limits.max_velocity, checkpoint.bookmark.start_force.value_or(0)),
                 is_last);
    sync_outputs_();
    save_checkpoint(disk_, job_.folder, checkpoint);
    return step;
  });
}

void Checkpointer::check_forces(const OpenMM::State& evidence, double max_force, bool is_last) {
  if (const double force = largest_force(system_, evidence); force > max_force) {
    throw BadInput("a force is {:.4g} kJ/mol/nm, over the limit of {:.4g}", force, max_force);
  }
  if (!witness_.valid() || !witness_.get()) return;
  const auto began = Steady::now();
  if (!is_last && began < next_comparison_) return;
  witness_.get()->confirm(evidence);
  next_comparison_ = Steady::now() + (kRestAfterComparison * (Steady::now() - began));
}

}  // namespace foldpost::core
