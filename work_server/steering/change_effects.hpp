#pragma once

#include "common/os/clock.hpp"
#include "common/server/journal/journal.hpp"
#include "work_server/auditing/track_records.hpp"
#include "work_server/scheduling/shared_scheduler.hpp"
#include "work_server/steering/staff_change.hpp"

namespace foldpost {

/// All that follows from a change by staff, whether they have just made it or a peer has given it
/// back.
class ChangeEffects final : public OwnChanges {
 public:
  ChangeEffects(SharedScheduler& scheduler, const os::Clock& clock, std::int64_t first_tickets)
      : scheduler_(scheduler), clock_(clock), first_tickets_(first_tickets) {}

  /// Throws BadInput if it cannot be made.
  void apply(Transaction& tx, const StaffChange& change);
  void take_returned_change(Transaction& tx, const Envelope& record) override;
  void take_erasure(Transaction& tx, const PublicKey& donor) override {
    scheduler_.erase_donor(tx, donor);
    track_records::forget_devices_of(tx, donor);
  }
  /// Does a little of what is still to be done to the project's trajectories. False if that was
  /// all.
  bool edit_some_trajectories(Transaction& tx, const ProjectId& project);

 private:
  void change_project(Transaction& tx, const ProjectId& id, const StaffChange& change);

  SharedScheduler& scheduler_;
  const os::Clock& clock_;
  std::int64_t first_tickets_;
};

}  // namespace foldpost
