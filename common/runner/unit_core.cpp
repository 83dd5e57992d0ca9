#include "common/runner/unit_core.hpp"

namespace foldpost {

UnitCore::UnitCore(RunJob job, CoreHooks hooks) {
  job.waits_for_turn = hooks.turn.has_value();
  hooks.on_stage = [this, theirs = hooks.on_stage](CoreStage stage) {
    if (theirs) theirs(stage);
    if (stage == CoreStage::left_device && !stop_.stop_requested()) pass_turn();
  };
  result_ = std::async(
      std::launch::async, [this, job = std::move(job), hooks = std::move(hooks)]() mutable {
        const std::stop_callback pass_on(std::exchange(hooks.stop, stop_.get_token()),
                                         [this] { stop_.request_stop(); });
        return run_core(job, hooks);
      });
}

}  // namespace foldpost
