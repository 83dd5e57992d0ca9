#pragma once

#include "client/network/servers.hpp"
#include "client/units/history.hpp"
#include "client/units/space_budget.hpp"

namespace foldpost {

/// Asks where our latest results are, until each has a verdict. Each server gets one question for
/// all of them, ever less often.
struct VerdictTracker {
  const os::Clock& clock;
  os::Event& changed;
  Servers& servers;
  const SpaceBudget& space;
  UnitStore& units;
  History& history;

  /// Until a stop request.
  void run(const std::stop_token& stop) const;

 private:
  [[nodiscard]] std::map<std::string, WhereaboutsQuery> open_questions() const;
  void ask(const std::string& server, const WhereaboutsQuery& query,
           const std::stop_token& stop) const;
};

}  // namespace foldpost
