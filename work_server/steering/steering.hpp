#pragma once

#include "common/server/database/database.hpp"
#include "common/server/peers/peers.hpp"
#include "common/server/staff/staff_member.hpp"
#include "work_server/steering/change_effects.hpp"

namespace foldpost {

/// The one way in which staff change a work server.
struct Steering {
  struct Decision {
    /// For the staff's log, such as "added the project villin".
    std::string action;
    StaffChange change;
  };

  const Identity& self;
  const os::Clock& clock;
  Peers& peers;
  Database& database;
  Journal& journal;
  net::Workers& workers;
  ChangeEffects& effects;

  /// `decide` checks the request, in the transaction that makes the change. This ends once the
  /// whole change is made and, if a collector is up, is safe there too. Gives its project.
  Task<std::optional<ProjectId>> make(const StaffMember& member,
                                      std::function<Decision(Transaction&)> decide) const;
  /// Finishes the changes that a stop has cut short, or that peers have given back, and records
  /// those from before an upgrade. Call it only once the peers have been heard. Blocks.
  void finish_all(const std::stop_token& stop) const;

 private:
  [[nodiscard]] bool is_kept_by(const std::string& collector, const Hash& record) const;
  [[nodiscard]] Task<> wait_for_collector(std::vector<Hash> records) const;
};

}  // namespace foldpost
