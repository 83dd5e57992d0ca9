#pragma once

#include "common/server/monitoring/server_role.hpp"
#include "common/server/store/blob_store.hpp"

namespace foldpost {

/// Adds the projects to a work server's status and audit.
class WorkRole final : public ServerRole {
 public:
  explicit WorkRole(const BlobStore& blobs) : blobs_(blobs) {}

  void add_status(Transaction& tx, ServerStatus& status) override;
  void limit_status(Transaction& tx, const StaffMember& member, ServerStatus& status) override;
  void audit(Transaction& tx, AuditReport& report) override;

 private:
  const BlobStore& blobs_;
};

}  // namespace foldpost
