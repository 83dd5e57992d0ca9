#pragma once

#include <future>
#include <stop_token>

#include "core/engine/forces.hpp"

namespace foldpost::core {

/// Compares a GPU's forces with the CPU platform's, at the lowest priority. That may take any time
/// on a busy machine, so nobody has to wait for it. For one thread at a time.
class CpuComparison {
 public:
  CpuComparison(std::shared_ptr<const OpenMM::System> system, int groups);

  /// Whether another could begin at once, and keep them under a tenth of the time. Throws Error if
  /// one that nobody waited for has found a difference.
  [[nodiscard]] bool is_due() const;
  /// Throws Error if the two differ. It gives up waiting after `patience`, and sooner on a stop
  /// request.
  void confirm(std::shared_ptr<const OpenMM::State> evidence, Duration patience,
               const std::stop_token& stop);

 private:
  struct Outcome {
    /// Null if the CPU platform cannot compute this system.
    std::shared_ptr<ForceEvaluator> evaluator;
    Instant next_due;
  };

  int groups_;
  std::shared_future<Outcome> latest_;
};

}  // namespace foldpost::core
