#pragma once

#include "common/server/monitoring/server_role.hpp"
#include "work_server/issuing/newcomers.hpp"
#include "work_server/scheduling/disk_quotas.hpp"
#include "work_server/steering/project_remover.hpp"
#include "work_server/steering/steering.hpp"
#include "work_server/validation/unused_results.hpp"

namespace foldpost {

/// Adds the projects to a work server's status, audit and clean-up.
class WorkRole final : public ServerRole {
 public:
  struct Parts {
    const Identity& self;
    const os::Clock& clock;
    const BlobStore& blobs;
    const Steering& steering;
    const ProjectRemover& remover;
    const Newcomers& newcomers;
    const DiskQuotas& quotas;
    Duration history;
    UnusedResults unused;
  };

  explicit WorkRole(Parts parts) : parts_(std::move(parts)) {}

  void add_status(Transaction& tx, ServerStatus& status) override;
  void limit_status(Transaction& tx, const StaffMember& member, ServerStatus& status) override;
  void audit(Transaction& tx, AuditReport& report) override;
  void add_warnings(Transaction& tx, std::vector<Warning>& warnings) override;
  void clean_up(const std::stop_token& stop) override;
  void prune(Transaction& tx, const seals::Listed& listed, const Segment& local,
             const Segment& sealed) override;

 private:
  Parts parts_;
};

}  // namespace foldpost
