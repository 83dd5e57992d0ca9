#pragma once

#include <span>

#include "common/protocol/messages.hpp"

namespace foldpost {

struct HostRequest {
  PublicKey host;
  PublicKey donor;
  WorkRequest details;
};

/// Decides whose unit a host gets. It does no I/O, and is called by one thread at a time.
class Scheduler {
 public:
  virtual ~Scheduler() = default;

  /// `ready` lists the projects that have a unit to issue. Empty if none suits the host.
  virtual std::optional<ProjectId> choose(std::span<const ProjectId> ready,
                                          const HostRequest& request, Time now) = 0;
};

/// Gives each project with work a unit in turn.
class RoundRobin final : public Scheduler {
 public:
  std::optional<ProjectId> choose(std::span<const ProjectId> ready, const HostRequest& request,
                                  Time now) override;

 private:
  ProjectId last_;
};

}  // namespace foldpost
