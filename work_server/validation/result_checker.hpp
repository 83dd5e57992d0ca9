#pragma once

#include <expected>
#include "common/delivery/handover.hpp"
#include "common/runner/core.hpp"
#include "common/server/folder/server_folder.hpp"
#include "common/server/store/blob_store.hpp"

namespace foldpost {

/// Has results checked by one confined core, which keeps its contexts from each to the next. For
/// one thread.
class ResultChecker {
 public:
  ResultChecker(const ServerFolder& folder, const BlobStore& blobs)
      : folder_(folder), blobs_(blobs), copies_(folder.scratch()) {}

  struct Case {
    const Parcel& result;
    /// Its ticket's or, if its starting state is gone, its run's.
    const std::vector<FileRef>& inputs;
    const RunFacts& run;
    std::vector<Check> skip;
    /// The core gets that much longer to load the system, in case it was too little last time.
    Duration waited;
  };

  /// Gives why the result is invalid, if it is. Throws if that cannot be told just now.
  std::expected<Checked, std::string> examine(const Case& asked, const std::stop_token& stop);
  /// The next check starts another.
  void end_core() { core_.reset(); }

 private:
  void drop_copies_but(const std::vector<FileRef>& needed) const;
  Checked ask(const CheckJob& job, const StandingCore::Patience& patience,
              const std::stop_token& stop);
  void launch(const std::stop_token& stop);

  const ServerFolder& folder_;
  const BlobStore& blobs_;
  /// Of files from a store on another machine. The next check may need the same system.
  os::ScratchFolder copies_;
  std::unique_ptr<StandingCore> core_;
};

}  // namespace foldpost
