#pragma once

#include "common/server/monitoring/server_role.hpp"
#include "work_server/validation/unused_results.hpp"

namespace foldpost {

/// Adds the projects to a work server's status, audit and clean-up.
class WorkRole final : public ServerRole {
 public:
  WorkRole(const BlobStore& blobs, UnusedResults unused)
      : blobs_(blobs), unused_(std::move(unused)) {}

  void add_status(Transaction& tx, ServerStatus& status) override;
  void limit_status(Transaction& tx, const StaffMember& member, ServerStatus& status) override;
  void audit(Transaction& tx, AuditReport& report) override;
  void clean_up(const std::stop_token& stop) override { unused_.remove_expired(stop); }

 private:
  const BlobStore& blobs_;
  UnusedResults unused_;
};

}  // namespace foldpost
