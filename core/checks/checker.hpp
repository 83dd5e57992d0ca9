#pragma once

#include <list>
#include "core/checks/evidence.hpp"
#include "core/engine/forces.hpp"

namespace foldpost::core {

/// Checks results, and keeps their systems and contexts for the next ones.
class Checker {
 public:
  /// Throws BadInput if the result is at fault, and anything else if the server's own files are.
  /// `on_ready` is called between the work on those and the first look at the result.
  Checked check(const CheckJob& job, const std::function<void()>& on_ready);

 private:
  struct StartFacts {
    double potential = 0;
    double largest_force = 0;
  };
  struct Cached {
    Hash hash;
    SystemFacts facts;
    std::unique_ptr<OpenMM::System> system;
    /// Made when an energy is first wanted.
    std::unique_ptr<ForceEvaluator> evaluator;
    /// A run's clones all start from one state. Its file is named by its hash.
    std::string last_start;
    StartFacts of_last_start;
  };

  Cached& fetch(const CheckJob& job);
  static StartFacts evaluate_start(Cached& cached, const CheckJob& job, const State& start);
  static void check_energy(const Evidence& result, Cached& cached);

  /// The latest used first.
  std::list<Cached> cache_;
};

}  // namespace foldpost::core
