#include "core/run/checkpointer.hpp"

#include "common/science/sanity.hpp"
#include "core/engine/background.hpp"
#include "core/engine/diagnosis.hpp"
#include "core/engine/openmm_state.hpp"

namespace foldpost::core {

// Two states, since the integrator's variables can only be had by serializing all of one.
Snapshot Snapshot::of(const OpenMM::Context& context, int groups) {
  using OpenMM::State;
  return {.state = std::make_shared<State>(
              context.getState(kEvidence | State::Velocities, false, groups)),
          .integrator = std::make_shared<State>(context.getState(State::IntegratorParameters))};
}

Checkpointer::Checkpointer(const RunJob& job, std::shared_ptr<const OpenMM::System> system,
                           std::int64_t start_step, bool on_gpu, os::Disk& disk, Recorder& recorder,
                           std::stop_token stop)
    : job_(job),
      system_(std::move(system)),
      disk_(disk),
      recorder_(recorder),
      stop_(std::move(stop)),
      saved_step_(start_step) {
  if (on_gpu) comparison_.emplace(system_, groups_of(job.unit));
}

bool Checkpointer::is_idle(Duration patience) {
  if (!saving_.valid()) return true;
  if (!is_ready(saving_, patience)) return false;
  saved_step_ = saving_.get();
  return true;
}

void Checkpointer::begin(Bookmark bookmark, Snapshot snapshot, Occasion occasion) {
  is_comparing_ = comparison_ && (comparison_->is_due() || occasion == Occasion::finished);
  saving_ = std::async(
      std::launch::async, [this, bookmark = std::move(bookmark), snapshot = std::move(snapshot),
                           written = recorder_.flush(), occasion] {
        Checkpoint checkpoint{.bookmark = bookmark,
                              .state = from_openmm(*snapshot.state, *snapshot.integrator)};
        check(checkpoint.state, *snapshot.state, bookmark.start_force.value_or(0));
        if (comparison_ && is_comparing_) {
          comparison_->confirm(snapshot.state,
                               job_.comparison_limit.value_or(kUsualComparisonLimit), stop_);
        }
        is_comparing_ = false;
        checkpoint.bookmark.set_sizes(written.get());
        recorder_.sync();
        save_checkpoint(disk_, job_.folder, checkpoint);
        if (occasion != Occasion::on_the_way) write_result(disk_, job_.folder, checkpoint);
        return checkpoint.state.step;
      });
}

void Checkpointer::check(const State& state, const OpenMM::State& evidence,
                         double start_force) const try {
  check_state(state, state.step, job_.limits);
  const double max_force = force_limit(job_.limits.max_velocity, start_force);
  if (const double force = largest_force(*system_, evidence); force > max_force) {
    throw BadInput("a force is {:.4g} kJ/mol/nm, over the limit of {:.4g}", force, max_force);
  }
} catch (const BadInput& fault) {
  throw BadInput("{}: {}", kUnstable, fault.what());
}

}  // namespace foldpost::core
