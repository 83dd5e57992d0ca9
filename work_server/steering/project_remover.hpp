#pragma once

#include <stop_token>

#include "common/os/clock.hpp"
#include "common/server/database/database.hpp"
#include "common/server/history/segments.hpp"
#include "common/server/store/blob_store.hpp"

namespace foldpost {

/// Takes away what removed projects have left, in steps that hold up no other write.
struct ProjectRemover {
  std::string server;
  const os::Clock& clock;
  Database& database;
  BlobStore& blobs;
  Segments& segments;

  /// Blocks. Two threads may be at it.
  void finish_all(const std::stop_token& stop) const;

 private:
  /// False if it has no sealed unit.
  [[nodiscard]] bool remove_some_sealed(const ProjectId& project) const;
  /// False if nothing was left but its inputs.
  [[nodiscard]] bool remove_some(const ProjectId& project) const;
};

}  // namespace foldpost
