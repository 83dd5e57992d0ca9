#pragma once

#include "common/protocol/steering_messages.hpp"
#include "common/server/database/transaction.hpp"
#include "common/server/store/blob_store.hpp"

namespace foldpost {

struct Brancher {
  BlobStore& blobs;
  os::Disk& disk;
  fs::path scratch_folder;

  /// A run that starts where the unit at `from` ended. Its starting state is put in the blob store.
  /// Blocks. Throws BadInput if there is no such state.
  RunSpec branch_from(Transaction& tx, const ProjectId& project, const UnitPlace& from) const;

 private:
  [[nodiscard]] FileRef store_as_start(const FileRef& end, std::int64_t atoms) const;
};

}  // namespace foldpost
