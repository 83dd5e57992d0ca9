#pragma once

#include <list>
#include "core/engine/forces.hpp"

namespace foldpost::core {

/// Checks results, and keeps their systems and contexts for the next ones.
class Checker {
 public:
  /// Throws BadInput if the result is at fault, and anything else if the server's own files are.
  /// `on_ready` is called between the work on those and the first look at the result.
  Checked check(const CheckJob& job, const std::function<void()>& on_ready);

 private:
  struct Cached {
    Hash hash;
    std::unique_ptr<OpenMM::System> system;
    /// Made when an energy is first wanted.
    std::unique_ptr<ForceEvaluator> evaluator;
  };

  Cached& fetch(const CheckJob& job);

  /// The latest used first.
  std::list<Cached> cache_;
};

}  // namespace foldpost::core
